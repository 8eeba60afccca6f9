package rig

import (
	"fmt"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/security"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Admin is the super user, as whom the nodes log in too. Each user's password is its name.
const Admin = "admin"

// Secure is the settings under which every listener has SASL's PLAIN and SCRAM-SHA-512, and ACLs are enforced. Admin and
// the given users can log in with PLAIN. They suit Apache Kafka too.
func Secure(users ...string) []string {
	plain := `org.apache.kafka.common.security.plain.PlainLoginModule required username="admin" password="admin"`
	for _, user := range append(users, Admin) {
		plain += fmt.Sprintf(` user_%s="%[1]s"`, user)
	}
	lines := []string{
		"listener.security.protocol.map=PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT", "inter.broker.listener.name=PLAINTEXT",
		"sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512", "sasl.mechanism.inter.broker.protocol=PLAIN", "sasl.mechanism.controller.protocol=PLAIN",
		"authorizer.class.name=" + settings.StandardAuthorizer, "super.users=User:" + Admin,
	}
	for _, listener := range []string{"plaintext", "controller"} {
		lines = append(lines, "listener.name."+listener+".plain.sasl.jaas.config="+plain+";",
			"listener.name."+listener+".scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;")
	}
	return lines
}

// LoggingIn is a host whose connections log in as a user.
func LoggingIn(h host.Host, mechanism, user, password string) host.Host {
	client, err := security.ParseClient(map[string]string{
		"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": mechanism, "sasl.jaas.config": security.JAAS(mechanism, user, password),
	})
	if err != nil {
		panic(err)
	}
	return wire.Secured(h, client, nil)
}

// As is the cluster as one of the users of Secure sees it. It is for sending requests only.
func (c *Cluster) As(user string) *Cluster {
	seen := *c
	seen.Client = LoggingIn(c.Client, security.Plain, user, user)
	return &seen
}
