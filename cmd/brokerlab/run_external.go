package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/scenarios"
)

type externalFlags struct {
	bootstrap []string
	commands  []string
	prefix    string
	security  connect.SecurityFlag
}

func (e *externalFlags) declare(command *cobra.Command) {
	flags := command.Flags()
	flags.StringSliceVar(&e.bootstrap, "bootstrap-server", nil, "run --target external on the cluster at `HOST:PORT,...`")
	flags.StringArrayVar(&e.commands, "command", nil,
		"inject or undo a fault on --target external with a shell command, as `VERB=COMMAND`; may be repeated")
	flags.StringVar(&e.prefix, "topic-prefix", "", "begin the topics and groups of --target external with `TEXT` (default brokerlab-)")
	e.security.Register(flags)
}

func (e *externalFlags) cluster(command *cobra.Command, target string) (scenarios.ExternalCluster, error) {
	cluster := scenarios.ExternalCluster{
		Bootstrap: e.bootstrap, TopicPrefix: e.prefix, Commands: map[string]string{}, Notes: command.ErrOrStderr(),
	}
	if target != scenarios.External && (len(e.bootstrap) > 0 || len(e.commands) > 0 || e.prefix != "") {
		return cluster, errors.New("--bootstrap-server, --command and --topic-prefix need --target external")
	}
	for _, pair := range e.commands {
		verb, text, ok := strings.Cut(pair, "=")
		if !ok {
			return cluster, fmt.Errorf("--command takes VERB=COMMAND, not %.60q", pair)
		}
		if _, repeated := cluster.Commands[verb]; repeated {
			return cluster, fmt.Errorf("--command %.60s is given twice", verb)
		}
		cluster.Commands[verb] = text
	}
	var err error
	cluster.Security, err = e.security.Client(e.bootstrap)
	return cluster, err
}
