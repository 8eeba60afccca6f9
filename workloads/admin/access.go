package admin

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/net/security"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Quota is some of Kafka's quotas, by their keys, for a user, a client id or both.
type Quota struct {
	User, ClientID string
	Values         map[string]float64
}

// change asks once for something that it does no harm to repeat.
func (a *Client) change(req kmsg.Request) error {
	resp, err := ask[kmsg.Response](a, a.toAnyBroker, req)
	if err != nil {
		return err
	}
	return refusal(wire.FirstRefusal(resp))
}

// awaitEverywhere persists until each broker that serves answers a request without an error, and as it should.
func awaitEverywhere[Response kmsg.Response](a *Client, req kmsg.Request, shows func(Response) bool) error {
	return a.Persist(func() error {
		return a.onEveryBroker(func(id int32) error {
			resp, err := ask[Response](a, a.toBroker(id), req)
			if err == nil && (wire.FirstError(resp) != 0 || !shows(resp)) {
				return notYet("broker %d has yet to show the change in %s", id, kmsg.NameForKey(req.Key()))
			}
			return err
		})
	})
}

func filterFor(acl fault.ACL) kmsg.DeleteACLsRequestFilter {
	f := kmsg.DeleteACLsRequestFilter{
		ResourceType: acl.Resource, ResourceName: &acl.Name, ResourcePatternType: acl.Pattern, Principal: new("User:" + acl.User), Host: new("*"),
		Operation: acl.Operation, PermissionType: kmsg.ACLPermissionTypeAllow,
	}
	if acl.Deny {
		f.PermissionType = kmsg.ACLPermissionTypeDeny
	}
	return f
}

// CreateACLs returns once the controller has them.
func (a *Client) CreateACLs(acls []fault.ACL) error {
	req := &kmsg.CreateACLsRequest{}
	for _, acl := range acls {
		f := filterFor(acl)
		req.Creations = append(req.Creations, kmsg.CreateACLsRequestCreation{
			ResourceType: f.ResourceType, ResourceName: acl.Name, ResourcePatternType: f.ResourcePatternType, Principal: *f.Principal, Host: *f.Host,
			Operation: f.Operation, PermissionType: f.PermissionType,
		})
	}
	return a.change(req)
}

// DeleteACLs passes over those that do not exist.
func (a *Client) DeleteACLs(acls []fault.ACL) error {
	req := &kmsg.DeleteACLsRequest{}
	for _, acl := range acls {
		req.Filters = append(req.Filters, filterFor(acl))
	}
	return a.change(req)
}

// AwaitACL returns once every broker that serves has an ACL. Those of one request arrive together.
func (a *Client) AwaitACL(acl fault.ACL) error {
	f := filterFor(acl)
	return awaitEverywhere(a, &kmsg.DescribeACLsRequest{
		ResourceType: f.ResourceType, ResourceName: f.ResourceName, ResourcePatternType: f.ResourcePatternType, Principal: f.Principal, Host: f.Host,
		Operation: f.Operation, PermissionType: f.PermissionType,
	}, func(resp *kmsg.DescribeACLsResponse) bool { return len(resp.Resources) > 0 })
}

// SetQuotas persists until every broker has them. They must be the cluster's first, and each for another entity.
func (a *Client) SetQuotas(quotas []Quota) error {
	req := &kmsg.AlterClientQuotasRequest{}
	for _, quota := range quotas {
		var entry kmsg.AlterClientQuotasRequestEntry
		for _, part := range []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "user", Name: &quota.User}, {Type: "client-id", Name: &quota.ClientID}} {
			if *part.Name != "" {
				entry.Entity = append(entry.Entity, part)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(quota.Values)) {
			entry.Ops = append(entry.Ops, kmsg.AlterClientQuotasRequestEntryOp{Key: key, Value: quota.Values[key]})
		}
		req.Entries = append(req.Entries, entry)
	}
	if err := a.Persist(func() error { return a.change(req) }); err != nil {
		return err
	}
	return awaitEverywhere(a, &kmsg.DescribeClientQuotasRequest{}, func(resp *kmsg.DescribeClientQuotasResponse) bool { return len(resp.Entries) >= len(quotas) })
}

// AddScramUsers persists until every broker lets some users of a realm log in under both SCRAM mechanisms.
func (a *Client) AddScramUsers(realm *security.Realm, users []string) error {
	describe := &kmsg.DescribeUserSCRAMCredentialsRequest{}
	for _, user := range users {
		describe.Users = append(describe.Users, kmsg.DescribeUserSCRAMCredentialsRequestUser{Name: user})
	}
	// A request may make only one change to a user.
	for number := 1; number < len(security.ScramMechanisms); number++ {
		req := &kmsg.AlterUserSCRAMCredentialsRequest{}
		for _, user := range users {
			p, err := security.Salt(user, security.ScramMechanisms[number], realm.Password(user), security.MinIterations)
			if err != nil {
				return err
			}
			req.Upsertions = append(req.Upsertions, p.Upsertion())
		}
		if err := a.Persist(func() error { return a.change(req) }); err != nil {
			return err
		}
	}
	return awaitEverywhere(a, describe, func(resp *kmsg.DescribeUserSCRAMCredentialsResponse) bool {
		return !slices.ContainsFunc(resp.Results, func(r kmsg.DescribeUserSCRAMCredentialsResponseResult) bool { return len(r.CredentialInfos) < 2 })
	})
}
