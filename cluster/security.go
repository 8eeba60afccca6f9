package cluster

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/security"
	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// AdminUser is the super user that a secure cluster gives to people.
const AdminUser = "admin"

// Security declares a cluster that knows its clients, and enforces ACLs. The zero value is one that does neither.
type Security struct {
	// Users can log in, and may do nothing until an ACL allows it, unless they are SuperUsers too.
	Users, SuperUsers []string
	// TLS encrypts every connection, on any target but the simulator.
	TLS bool
}

// Secure has TLS, AdminUser and some other users.
func Secure(users ...string) Security {
	return Security{Users: slices.Concat([]string{AdminUser}, users), SuperUsers: []string{AdminUser}, TLS: true}
}

// IsOn is false for the zero value.
func (s Security) IsOn() bool { return len(s.Users) > 0 || s.TLS }

// NewRealm is nil for a cluster without security.
func (s Security) NewRealm() (*security.Realm, error) {
	if !s.IsOn() {
		return nil, nil
	}
	return security.NewRealm(s.TLS)
}

// Restricts reports whether any of the cluster's nodes tells its clients apart.
func (s Spec) Restricts() bool {
	return s.Security.IsOn() || slices.ContainsFunc(s.Servers(), func(server Server) bool { return s.ConfigOf(server.Name)["authorizer.class.name"] != "" })
}

// check refuses a setting that would fight with what the cluster lays out, or keep the lab out of it.
func (s Security) check(name, value string) error {
	d, _ := settings.Broker.Find(name)
	switch {
	case s.IsOn() && d.Is(settings.Security) && !slices.Contains(ownBesideRealm, d.Name):
		return fmt.Errorf("%s cannot be set on a secure cluster, which chooses it", name)
	case name == "security.inter.broker.protocol" && value != string(security.Plaintext),
		name == "listener.security.protocol.map" && securesLabListener.MatchString(value):
		return errors.New(name + " would keep the lab out of its own cluster: ask for a secure one, with --secure or WithSecurity, or use brokerlab serve")
	}
	return nil
}

var (
	ownBesideRealm     = []string{"super.users", "allow.everyone.if.no.acl.found", "connections.max.reauth.ms", "connection.failed.authentication.delay.ms"}
	securesLabListener = regexp.MustCompile(`(?i)(^|,)\s*(PLAINTEXT|CONTROLLER)\s*:\s*S`)
)

// secure adds to a server's settings those of the realm.
func (s Security) secure(config map[string]string, realm *security.Realm) {
	if realm == nil || !s.IsOn() {
		return
	}
	maps.Copy(config, realm.NodeSettings(s.Users))
	for _, user := range append(slices.Clip(s.SuperUsers), security.LabUser) {
		config["super.users"] = strings.TrimPrefix(config["super.users"]+";User:"+user, ";")
	}
}

// As is a host whose connections log in as a user, where the cluster wants that.
func (c *Cluster) As(h host.Host, user string) host.Host {
	return wire.Secured(h, c.target.Client(user), nil)
}

// AddScramUsers lets the declared users log in with SCRAM, as users' own programs do.
func (c *Cluster) AddScramUsers(a *admin.Client) error {
	if realm := c.target.Realm(); realm.HasTLS() && len(c.spec.Security.Users) > 0 {
		return a.AddScramUsers(realm, c.spec.Security.Users)
	}
	return nil
}

// revoke adds ACLs that deny, which beat any that allow. Undoing it deletes those that no other revoke needs, as soon as the
// cluster can do that.
func (c *Cluster) revoke(a *admin.Client, f *firing) error {
	for _, user := range f.Fault.Who {
		if user == security.LabUser || slices.Contains(c.spec.Security.SuperUsers, user) {
			return fmt.Errorf("%w: %s is a super user, whom no ACL stops", ErrNobody, user)
		}
	}
	acls := f.Fault.Denials()
	for _, acl := range acls {
		c.denials[acl]++
	}
	// The ACLs are added by a job that outlives a cancelled fault, so that their deletion cannot overtake them.
	var added bool
	var refusal error
	var attempts int
	c.Run(func(own *admin.Client) error {
		err := own.Persist(func() error { return own.CreateACLs(acls) })
		attempts = own.Asked()
		return err
	}, func(err error) { added, refusal = true, err })
	awaitAdded := func(a *admin.Client) error {
		return a.Persist(func() error {
			if !added {
				return admin.Passing(errors.New("the controller has yet to add the ACLs"))
			}
			return refusal
		})
	}
	f.onUndo(func() {
		for _, acl := range acls {
			c.denials[acl]--
		}
		c.Run(func(a *admin.Client) error {
			remove := func() error {
				return a.DeleteACLs(filter(acls, func(acl fault.ACL) bool { return c.denials[acl] == 0 }))
			}
			if err := errors.Join(awaitAdded(a), a.Persist(remove)); err != nil || attempts <= 1 {
				return err
			}
			return errors.Join(a.Sleep(lateACLWait), a.Persist(remove))
		}, func(error) {}) // It ends without success only with the cluster.
	})
	if err := awaitAdded(a); err != nil || f.scheduled {
		return err
	}
	return a.AwaitACL(acls[0])
}

// lateACLWait is how long an attempt to add ACLs that was given up on can still arrive.
const lateACLWait = time.Minute
