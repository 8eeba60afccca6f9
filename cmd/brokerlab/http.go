package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/cluster/webconsole"
)

// tokenVariable gives the token without showing it in the list of processes.
const tokenVariable = "BROKERLAB_TOKEN"

// httpFlags say where the console, the API and the metrics are.
type httpFlags struct{ addr, token string }

// offer declares the flags of a command that serves what.
func (f *httpFlags) offer(command *cobra.Command, what string) {
	command.Flags().StringVar(&f.addr, "http", "", "serve "+what+" at `ADDR`, such as "+defaultFaultAddr+"; a bare port is on loopback")
	command.Flags().StringVar(&f.token, "token", "", "ask HTTP callers for this `TOKEN` (default: $"+tokenVariable+"; off loopback or with security, a new one)")
}

func (f httpFlags) options() webconsole.Options {
	return webconsole.Options{Addr: f.addr, Token: cmp.Or(f.token, os.Getenv(tokenVariable)), Version: version()}
}

// listen takes the port. The server is nil if none was asked for.
func (f httpFlags) listen(needsToken bool) (*webconsole.Server, error) {
	if f.addr == "" {
		if f.token != "" {
			return nil, badInput(errors.New("--token needs --http"))
		}
		return nil, nil
	}
	options := f.options()
	options.NeedsToken = needsToken
	if _, err := options.HostPort(); err != nil {
		return nil, badInput(fmt.Errorf("--http: %w", err))
	}
	server, err := webconsole.Listen(options)
	if err != nil {
		return nil, fmt.Errorf("--http: %w", err)
	}
	return server, nil
}
