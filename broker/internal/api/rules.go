package api

// What each API needs of its caller's ACLs. A row of the table names its rule, which runs ahead of its handler unless the caller
// may do everything. A rule refuses the whole request, or sets aside the parts that are denied, or hides parts of the answer.
// A denial comes before any word on whether the thing exists.

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/net/wire"
)

// These let the table and the rules read as Kafka's documentation does.
const (
	topics, groups, transactionalIDs = authorizer.Topic, authorizer.Group, authorizer.TransactionalID

	read, write, create, remove, alter = authorizer.Read, authorizer.Write, authorizer.Create, authorizer.Delete, authorizer.Alter
	describe, clusterAction            = authorizer.Describe, authorizer.ClusterAction
	describeConfigs, alterConfigs      = authorizer.DescribeConfigs, authorizer.AlterConfigs
)

// authorize is the step of every chain that takes a route's rule. An API that has none serves nobody.
func (h *Handlers) authorize(call *wire.Call) {
	switch {
	case call.Route.Rule == nil:
		call.Drop()
	case h.rightsOf(call).AreUnlimited():
		call.Next()
	default:
		call.Route.Rule(call)
	}
}

func (h *Handlers) rightsOf(call *wire.Call) authorizer.Rights {
	return h.Policy.RightsOf(call.Caller, h.Image)
}

// check is one call before its rule.
type check struct {
	*wire.Call
	authorizer.Rights
	image *metadata.Image
}

// A rule returns the error with which the whole request is refused, or nil to let it go on.
type rule func(check) *kerr.Error

// about is a rule for one type of request.
func about[Request kmsg.Request](judge func(check, Request) *kerr.Error) rule {
	return func(c check) *kerr.Error { return judge(c, c.Request.(Request)) }
}

// needs is the step at which a request must pass some rules, in their order. Without any it is nil, which serves nobody.
func (h *Handlers) needs(rules ...rule) func(*wire.Call) {
	if len(rules) == 0 {
		return nil
	}
	return func(call *wire.Call) {
		c := check{call, h.rightsOf(call), h.Image}
		for _, judge := range rules {
			if err := judge(c); err != nil && call.Route.Key >= wire.FirstPrivateKey {
				call.Drop() // Those answers have no codes.
				return
			} else if err != nil {
				call.Reply(refusal(call.Request, err))
				return
			}
		}
		call.Next()
	}
}

var denials = map[kmsg.ACLResourceType]*kerr.Error{
	topics: kerr.TopicAuthorizationFailed, groups: kerr.GroupAuthorizationFailed, transactionalIDs: kerr.TransactionalIDAuthorizationFailed,
	authorizer.Cluster: kerr.ClusterAuthorizationFailed,
}

// denial is nil if the caller may.
func (c check) denial(operation kmsg.ACLOperation, kind kmsg.ACLResourceType, name string) *kerr.Error {
	if c.May(operation, kind, name) {
		return nil
	}
	return denials[kind]
}

// onCluster needs any one of some operations.
func onCluster(operations ...kmsg.ACLOperation) rule {
	return func(c check) *kerr.Error {
		if slices.ContainsFunc(operations, c.MayOnCluster) {
			return nil
		}
		denial := *kerr.ClusterAuthorizationFailed
		denial.Description = fmt.Sprintf("Request %s of %s needs %v permission.", kmsg.NameForKey(c.Route.Key), c.Caller.Principal, operations[0])
		return &denial
	}
}

// onGroup is for a request about one group.
func onGroup(operation kmsg.ACLOperation) rule {
	return func(c check) *kerr.Error { return c.denial(operation, groups, wire.NameIn(c.Request, "Group")) }
}

// onTransactionalID is for a request about one transactional id, which it must be allowed to write.
func onTransactionalID(c check) *kerr.Error {
	return c.denial(write, transactionalIDs, wire.NameIn(c.Request, "TransactionalID"))
}

// onEach sets aside the entries of one of a request's lists on which the caller may not do something.
func onEach(list string, operation kmsg.ACLOperation, kind kmsg.ACLResourceType) rule {
	return func(c check) *kerr.Error {
		c.setAside(list, func(entry wire.Entry) *kerr.Error {
			if entry.Name == "" && entry.ID != [16]byte{} {
				return kerr.UnknownTopicID
			}
			return c.denial(operation, kind, entry.Name)
		})
		return nil
	}
}

func onEachTopic(operation kmsg.ACLOperation) rule { return onEach("Topics", operation, topics) }
func onEachGroup(operation kmsg.ACLOperation) rule { return onEach("Groups", operation, groups) }

func (c check) setAside(list string, denial func(wire.Entry) *kerr.Error) {
	wire.SetAside(c.Call, list, denial, refusal)
}

// unless spares a rule those who may do something on the cluster.
func unless(operation kmsg.ACLOperation, judge rule) rule {
	return func(c check) *kerr.Error {
		if c.MayOnCluster(operation) {
			return nil
		}
		return judge(c)
	}
}

// inHandler marks an API whose handler asks for the caller's rights itself, since it alone knows what it is about to touch.
func inHandler(check) *kerr.Error { return nil }

// amend is Call.Amend for one type of answer.
func amend[Response kmsg.Response](c check, change func(Response)) *kerr.Error {
	c.Amend(func(resp kmsg.Response) { change(resp.(Response)) })
	return nil
}

// hide drops from a list what the caller may not describe.
func hide[Entry any](c check, list *[]Entry, kind kmsg.ACLResourceType, name func(Entry) string) {
	*list = slices.DeleteFunc(*list, func(entry Entry) bool { return !c.May(describe, kind, name(entry)) })
}
