package spec

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/workloads"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// ACL allows a user some operations on a resource, or denies them. Clients log in under their name.
type ACL struct {
	User  string   `yaml:"user"`
	Allow []string `yaml:"allow,omitempty,flow"`
	Deny  []string `yaml:"deny,omitempty,flow"`
	// Resource is as fault.ParseACLs takes it.
	Resource string `yaml:"resource,omitempty"`
}

// Quota limits, on each broker, the clients of a user, of a client id, or of both.
type Quota struct {
	User     string `yaml:"user,omitempty"`
	ClientID string `yaml:"client-id,omitempty"`
	// The rates are bytes a second.
	ProducerByteRate  int     `yaml:"producer_byte_rate,omitempty" spec:"positive"`
	ConsumerByteRate  int     `yaml:"consumer_byte_rate,omitempty" spec:"positive"`
	RequestPercentage float64 `yaml:"request_percentage,omitempty" spec:"positive"`
}

// maxAccessEntries keeps a scenario's ACLs, and its quotas, within one request.
const maxAccessEntries = 1000

// securityOf gives a cluster users only if something in the scenario turns on who a client is.
func securityOf(s Scenario, clients []cluster.Clients) (declared cluster.Security) {
	revokes := slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Verb == fault.Revoke })
	if s.Cluster.Secure || revokes || len(s.ACLs) > 0 || slices.ContainsFunc(s.Quotas, func(q Quota) bool { return q.User != "" }) {
		for _, family := range clients {
			declared.Users = append(declared.Users, family.Name)
		}
	}
	declared.TLS = s.Cluster.Secure
	return declared
}

func (a ACL) parse() (acls []fault.ACL, err error) {
	for i, operation := range slices.Concat(a.Allow, a.Deny) {
		own, err := fault.ParseACLs(a.User, operation, a.Resource, i >= len(a.Allow))
		if err != nil {
			return nil, err
		}
		acls = append(acls, own...)
	}
	return acls, nil
}

// ACLsOf is those with which a valid scenario's cluster begins. If it has users and no ACLs, each may use every topic, group
// and transactional id.
func ACLsOf(s Scenario) (acls []fault.ACL) {
	entries := s.ACLs
	if len(entries) == 0 {
		for _, user := range ClusterSpec(s).Security.Users {
			entries = append(entries, ACL{User: user, Allow: []string{"all"}})
		}
	}
	for _, entry := range entries {
		own, _ := entry.parse()
		acls = append(acls, own...)
	}
	return acls
}

// QuotasOf is those with which a valid scenario's cluster begins.
func QuotasOf(s Scenario) (quotas []admin.Quota) {
	for _, q := range s.Quotas {
		values := map[string]float64{
			settings.ProducerByteRate: float64(q.ProducerByteRate), settings.ConsumerByteRate: float64(q.ConsumerByteRate), settings.RequestPercentage: q.RequestPercentage,
		}
		maps.DeleteFunc(values, func(_ string, limit float64) bool { return limit == 0 })
		quotas = append(quotas, admin.Quota{User: q.User, ClientID: q.ClientID, Values: values})
	}
	return quotas
}

func (v *validator) access() {
	scope, operations := ClusterSpec(v.Scenario).Scope(), 0
	for i, entry := range v.ACLs {
		p := path{"acls"}.index(i)
		v.check(p.to("user"), scope.CheckUser(entry.User))
		if _, err := entry.parse(); v.check(p, errors.Unwrap(err)) && len(entry.Allow)+len(entry.Deny) == 0 {
			v.refuse(p, `an ACL needs operations to "allow" or "deny", as in "allow: [read]"`)
		}
		operations += len(entry.Allow) + len(entry.Deny)
	}
	if max(operations, len(v.Quotas)) > maxAccessEntries {
		v.refuse(nil, "a scenario has at most %d quotas, and as many operations in its ACLs", maxAccessEntries)
		return
	}
	v.aclsFit()
	sent := map[string]bool{}
	for name, ids := range clientIDs(v.Scenario) {
		if scope.CheckUser(name) != nil { // It is one client's name, and not that of all like it.
			sent[ids[0]] = true
		}
	}
	for i, q := range v.Quotas {
		switch p := (path{"quotas"}).index(i); {
		case q.User == "" && q.ClientID == "":
			v.refuse(p, `a quota needs a "user", a "client-id" or both`)
		case q.User != "" && !v.check(p.to("user"), scope.CheckUser(q.User)):
		case q.ClientID != "" && len(v.Services) == 0 && !sent[q.ClientID]:
			v.refuse(p.to("client-id"), `no client has the id %.60q; one is called as in producer-1 unless its config has a client.id, and "user" means all of a name`, q.ClientID)
		case q == Quota{User: q.User, ClientID: q.ClientID} || min(q.ProducerByteRate, q.ConsumerByteRate) < 0 || !(q.RequestPercentage >= 0) || math.IsInf(q.RequestPercentage, 0):
			v.refuse(p, "a quota needs %s, %s or %s, above 0", settings.ProducerByteRate, settings.ConsumerByteRate, settings.RequestPercentage)
		case slices.ContainsFunc(v.Quotas[:i], func(other Quota) bool { return other.User == q.User && other.ClientID == q.ClientID }):
			v.refuse(p, "an earlier quota is for the same clients; put both limits in one")
		}
	}
}

// aclsFit refuses ACLs under which one of the lab's clients would wait for ever, or lose records unawares. Any other denial
// shows as sends that fail.
func (v *validator) aclsFit() {
	if len(v.ACLs) == 0 || len(v.problems) > 0 {
		return
	}
	byUser := map[string][]fault.ACL{}
	for _, acl := range ACLsOf(v.Scenario) {
		byUser[acl.User] = append(byUser[acl.User], acl)
	}
	needs := func(user string, operation kmsg.ACLOperation, kind kmsg.ACLResourceType, names ...string) {
		for _, name := range names {
			has := func(deny bool) bool {
				return slices.ContainsFunc(byUser[user], func(acl fault.ACL) bool { return acl.Deny == deny && acl.Covers(operation, kind, name) })
			}
			if name != "" && (!has(false) || has(true)) {
				v.refuse(path{"acls"}, "%s needs %v on the %s %s, or its work could not be judged; to deny that for a time, use the fault revoke",
					user, operation, strings.ToLower(kind.String()), name)
			}
		}
	}
	const read, write, topic, group = kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLResourceTypeTopic, kmsg.ACLResourceTypeGroup
	for _, p := range v.Producers {
		if p.Config["acks"] == "0" {
			needs(p.Name, write, topic, p.AllTopics()...)
		}
	}
	for _, c := range Readers(v.Scenario) {
		needs(c.Name, read, topic, c.AllTopics()...)
		needs(c.Name, read, group, c.Group)
	}
	for _, p := range v.Pipelines {
		needs(p.Name, write, topic, p.To)
		for number := 1; number <= p.Count && p.Guarantee == ExactlyOnce; number++ {
			needs(p.Name, write, kmsg.ACLResourceTypeTransactionalId, workloads.TransactionalID(p.Config, fmt.Sprint(p.Name, "-", number)))
		}
	}
}

// withoutSecurity leaves out the settings that a scenario's cluster chooses itself. They can hold passwords.
func withoutSecurity(config Config) Config {
	kept := maps.Clone(config)
	maps.DeleteFunc(kept, func(name, _ string) bool {
		d, _ := settings.Broker.Find(name)
		return d.Is(settings.Security)
	})
	return kept
}

// withoutPasswords is a copy of s, with lists of clients of its own. No password has any effect in one, and its settings reach
// histories, reports and the files of findings.
func withoutPasswords(s Scenario) Scenario {
	hide := func(config *Config, catalog *settings.Catalog) {
		for name := range *config {
			if d, _ := catalog.Find(name); d.Type == settings.Password {
				*config = maps.Clone(*config)
				(*config)[name] = "[hidden]"
			}
		}
	}
	hide(&s.Cluster.Config, settings.Broker)
	s.Cluster.Nodes = maps.Clone(s.Cluster.Nodes)
	for name, node := range s.Cluster.Nodes {
		hide(&node.Config, settings.Broker)
		s.Cluster.Nodes[name] = node
	}
	s.Producers, s.Consumers, s.Pipelines = slices.Clone(s.Producers), slices.Clone(s.Consumers), slices.Clone(s.Pipelines)
	for i := range s.Producers {
		hide(&s.Producers[i].Config, settings.Producer)
	}
	for i := range s.Consumers {
		hide(&s.Consumers[i].Config, settings.Consumer)
	}
	for i := range s.Pipelines {
		hide(&s.Pipelines[i].Config, settings.Consumer)
	}
	return s
}
