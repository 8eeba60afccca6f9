package brokertest

import (
	"context"

	"github.com/brokerlab/brokerlab/internal/fault"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/net/security"
)

// Admin is the user that every secure cluster has. It may do everything.
const Admin = cluster.AdminUser

// WithSecurity makes the cluster take only SASL_SSL, under a certificate authority of its own, and enforce ACLs. Beside
// [Admin] it has the given users, who may do nothing until an ACL allows it. [Cluster.Login] gives the settings of each.
func WithSecurity(users ...string) Option {
	return Option{func(s *setup) { s.Security = cluster.Secure(users...) }}
}

// A Login is all that a client needs to connect as one user: Protocol, Mechanism, User, Password, CAFile, a TLS config that
// trusts it, and a PropertiesFile for Java's clients and tools. Its method Env gives them as variables for a child process.
type Login = security.Login

// Login returns the settings of [Admin], or of another user of [WithSecurity].
func (c *Cluster) Login(user string) (login Login) {
	c.test().Helper()
	c.must(func(context.Context) (err error) {
		login, err = c.live.Login(user)
		return err
	})
	return login
}

// Revoke denies a user an operation, such as "write", on a resource, such as "topic:orders" or "group:billing", whatever other
// ACLs allow. An empty operation means all of them, and an empty resource every topic, group and transactional id. It returns
// once every broker that serves has the change. Undoing it takes a moment longer than Undo does.
func (c *Cluster) Revoke(user, operation, resource string, options ...FaultOption) *Fault {
	c.test().Helper()
	return c.inject(fault.Fault{Verb: fault.Revoke, Who: []string{user}, Operation: operation, Resource: resource}, options...)
}
