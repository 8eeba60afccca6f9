package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"

	"github.com/brokerlab/brokerlab/cluster/loopback"
)

// readyLine is what a cluster tells the program that started it.
type readyLine struct {
	Bootstrap string `json:"bootstrap"`
	HTTP      string `json:"http,omitempty"`
	// CAFile and ClientProperties, which has each user's file, are for a secure cluster.
	CAFile           string            `json:"ca_file,omitempty"`
	ClientProperties map[string]string `json:"client_properties,omitempty"`
}

// addLogins also logs each user's settings, all but the password.
func (r *readyLine) addLogins(running *loopback.Cluster, users []string, logger *log.Logger) error {
	r.ClientProperties = map[string]string{}
	for _, user := range users {
		login, err := running.Login(user)
		if err != nil {
			return err
		}
		r.CAFile, r.ClientProperties[user] = login.CAFile, login.PropertiesFile
		logger.Print(printable(fmt.Sprintf("to connect as %s, give Kafka's tools --command-config %s\nor give a client these settings, with the password from that file:%s",
			user, login.PropertiesFile, indented([]string{
				"security.protocol=" + login.Protocol, "sasl.mechanism=" + login.Mechanism, "sasl.username=" + user, "ssl.ca.location=" + login.CAFile,
			}))))
	}
	return nil
}

func (r readyLine) announce(stdout io.Writer, asJSON bool) {
	if asJSON {
		_ = json.NewEncoder(stdout).Encode(r) // A closed pipe ends the cluster by itself.
	} else {
		fmt.Fprintln(stdout, "ready", r.Bootstrap)
	}
}
