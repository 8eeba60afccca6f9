package configs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/internal/settings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
	"github.com/brokerlab/brokerlab/net/security"
)

// Users and clients have quotas in place of settings, and users have SCRAM credentials too.

// clients is a user, a client id, or both. Describing takes a part with no name and no default to mean all.
type clients []entity

var (
	quotaTypes = map[kind]string{users: "user", clientIDs: "client-id"}
	quotaWords = map[string]string{"user": "user-principal", "client-id": "client-id", "ip": "ip"}
)

func (c clients) describe(ctx context.Context, t *tool) error {
	var filters []kadm.DescribeClientQuotaComponent
	for _, part := range c {
		filter := kadm.DescribeClientQuotaComponent{Type: quotaTypes[part.kind], MatchType: kmsg.QuotasMatchTypeAny}
		if part.isDefault {
			filter.MatchType = kmsg.QuotasMatchTypeDefault
		} else if part.name != "" {
			filter.MatchType, filter.MatchName = kmsg.QuotasMatchTypeExact, &part.name
		}
		filters = append(filters, filter)
	}
	quotas, err := kadm.NewClient(t.client).DescribeClientQuotas(ctx, true, filters)
	if err != nil {
		return err
	}
	var lines []string
	for _, quota := range quotas {
		var who, values []string
		for _, part := range quota.Entity {
			if part.Name == nil {
				who = append(who, "the default "+quotaWords[part.Type])
			} else {
				who = append(who, fmt.Sprintf("%s '%s'", quotaWords[part.Type], *part.Name))
			}
		}
		if quota.Entity[0].Type != "user" {
			slices.Reverse(who)
		}
		for _, v := range quota.Values {
			values = append(values, v.Key+"="+javaDouble(v.Value))
		}
		slices.Sort(values)
		lines = append(lines, fmt.Sprintf("Quota configs for %s are %s\n", strings.Join(who, ", "), strings.Join(values, ", ")))
	}
	slices.Sort(lines)
	if fmt.Fprint(t.out, strings.Join(lines, "")); len(c) > 1 || c[0].kind != users || c[0].isDefault {
		return nil
	}
	return t.describeCredentials(ctx, c[0].name)
}

func javaDouble(value float64) string {
	text := strconv.FormatFloat(value, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

func (t *tool) describeCredentials(ctx context.Context, name string) error {
	described, err := kadm.NewClient(t.client).DescribeUserSCRAMs(ctx, slices.DeleteFunc([]string{name}, func(name string) bool { return name == "" })...)
	for _, user := range described.Sorted() {
		var credentials []string
		for _, c := range user.CredInfos {
			credentials = append(credentials, fmt.Sprintf("%v=iterations=%d", c.Mechanism, c.Iterations))
		}
		if len(credentials) > 0 {
			fmt.Fprintf(t.out, "SCRAM credential configs for user-principal '%s' are %s\n", user.User, strings.Join(credentials, ", "))
		} else if !errors.Is(user.Err, kerr.ResourceNotFound) {
			err = cmp.Or(err, user.Err)
		}
	}
	return err
}

// requests reads what is to change, before anything is asked. A user's credentials take a request each.
func (c clients) requests(changes []change) (requests []kmsg.Request, err error) {
	var entry kmsg.AlterClientQuotasRequestEntry
	for _, part := range c {
		name := &part.name
		if part.isDefault {
			name = nil
		}
		entry.Entity = append(entry.Entity, kmsg.AlterClientQuotasRequestEntryEntity{Type: quotaTypes[part.kind], Name: name})
	}
	for _, change := range changes {
		mechanism := slices.Index(security.ScramMechanisms[:], change.Name)
		switch {
		case mechanism > 0 && (len(c) > 1 || c[0].kind != users || c[0].isDefault):
			return nil, connect.Invalidf("a SCRAM credential is for one user, by name")
		case mechanism > 0 && change.Value == nil:
			requests = append(requests, &kmsg.AlterUserSCRAMCredentialsRequest{
				Deletions: []kmsg.AlterUserSCRAMCredentialsRequestDeletion{{Name: c[0].name, Mechanism: int8(mechanism)}},
			})
		case mechanism > 0:
			password, err := security.ParseSalted(change.Name, *change.Value)
			if err != nil {
				return nil, connect.Invalidf("%w", err)
			}
			password.User = c[0].name
			requests = append(requests, &kmsg.AlterUserSCRAMCredentialsRequest{Upsertions: []kmsg.AlterUserSCRAMCredentialsRequestUpsertion{password.Upsertion()}})
		case !slices.Contains(quotaKeys, change.Name): // What was typed may be a part of a password.
			return nil, connect.Invalidf("users and clients have only %s, and users %s and %s", strings.Join(quotaKeys, ", "), security.ScramSHA256, security.ScramSHA512)
		default:
			op := kmsg.AlterClientQuotasRequestEntryOp{Key: change.Name, Remove: change.Value == nil}
			if op.Value, err = strconv.ParseFloat(*cmp.Or(change.Value, new("0")), 64); err != nil {
				return nil, connect.Invalidf("%s takes a number, not %.100q", change.Name, *change.Value)
			}
			entry.Ops = append(entry.Ops, op)
		}
	}
	if len(entry.Ops) > 0 && len(requests) > 0 {
		return nil, connect.Invalidf("Cannot alter both quota and SCRAM credential configs simultaneously")
	} else if len(entry.Ops) > 0 {
		requests = append(requests, &kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{entry}})
	}
	return requests, nil
}

var quotaKeys = []string{settings.ProducerByteRate, settings.ConsumerByteRate, settings.RequestPercentage, "controller_mutation_rate"}
