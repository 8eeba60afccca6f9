package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/internal/cluster/loopback"
	"github.com/brokerlab/brokerlab/internal/suggest"
	"github.com/brokerlab/brokerlab/reports/webconsole"
)

const defaultFaultAddr = "127.0.0.1:9080"

const faultExamples = `  brokerlab fault kill 'leader(orders/0)' --for 10s
  brokerlab fault isolate broker-2 --from brokers --one-way
  brokerlab fault partition broker-1,clients broker-2,broker-3
  brokerlab fault drop-response brokers --api Produce --count 1
  brokerlab fault heal && brokerlab fault wait`

// faultFlags are those that fault shares with its subcommands.
type faultFlags struct {
	http   httpFlags
	asJSON bool
}

func faultCommand() *cobra.Command {
	var shared faultFlags
	var fault webconsole.Fault
	var from []string
	command := &cobra.Command{
		Use:   "fault VERB WHO...",
		Short: "Inject a fault into a running \"cluster --http\"",
		Long: "Inject a fault into a running \"cluster --http\", and return once it is in effect.\n\n" +
			"WHO is broker-2, controller-1, brokers, controllers, any-broker, active-controller, leader(TOPIC/0), follower(TOPIC/0),\n" +
			"followers(TOPIC/0), coordinator(GROUP) or, on links, clients or client(CLIENT.ID).\n\n" + verbTable(),
		Example: faultExamples,
		Args:    verbAndWho,
		RunE: func(command *cobra.Command, args []string) error {
			fault.Verb, fault.From = args[0], splitNames(from...)
			aim(&fault, args[1:])
			inject := func(client *webconsole.Client, ctx context.Context) (loopback.Injected, error) {
				injected, err := client.Inject(ctx, fault)
				if injected.Warning != "" {
					command.PrintErrln("warning:", printable(injected.Warning))
				}
				return injected, err
			}
			return askCluster(command, shared, inject, injectedText)
		},
	}
	flags := command.Flags()
	flags.StringVar(&fault.For, "for", "", "have the cluster undo it after `DURATION` (default: not until undo or heal)")
	flags.StringArrayVar(&from, "from", nil, "`WHO` is at the far end of the links (default: everyone else)")
	flags.BoolVar(&fault.OneWay, "one-way", false, "act only on what WHO sends")
	flags.StringVar(&fault.By, "by", "", "the `DURATION` of a delay, a slow disk or a clock's jump")
	flags.StringVar(&fault.API, "api", "", "act on the requests of this `NAME`, such as Produce")
	flags.IntVar(&fault.Count, "count", 0, "act on the next `N` such requests (default: all)")
	flags.Int32SliceVar(&fault.To, "to", nil, "the `IDS` of the brokers that a partition or its leadership moves to")
	flags.StringVar(&fault.Member, "member", "", "the member, client or instance `ID` to evict (default: any member)")
	flags = command.PersistentFlags()
	flags.StringVar(&shared.http.addr, "http", defaultFaultAddr, "the cluster's --http `ADDR`, or its console's URL")
	flags.StringVar(&shared.http.token, "token", "", "the cluster's `TOKEN` (default: $"+tokenVariable+")")
	flags.BoolVar(&shared.asJSON, "json", false, "print the answer as JSON")
	command.AddCommand(faultListCommand(&shared), faultUndoCommand(&shared), faultHealCommand(&shared), faultNodesCommand(&shared), faultWaitCommand(&shared))
	return command
}

// verbAndWho words in flags what the cluster would word in a scenario's keys.
func verbAndWho(command *cobra.Command, args []string) error {
	var names []string
	for _, verb := range loopback.Verbs() {
		if len(args) == 0 || args[0] != verb.Name {
			names = append(names, verb.Name)
			continue
		}
		if len(args) == 1 {
			return fmt.Errorf("%s needs %s", verb.Name, objectOf(verb.Name))
		}
		for _, key := range verb.Needs {
			if !command.Flags().Changed(key) {
				return fmt.Errorf("%s needs --%s", verb.Name, key)
			}
		}
		return nil
	}
	if len(args) == 0 {
		return errors.New("name a verb: " + strings.Join(names, ", "))
	}
	for _, sub := range command.Commands() {
		names = append(names, sub.Name())
	}
	return fmt.Errorf("unknown verb %.60q%s", args[0], suggest.Hint(args[0], names))
}

// aim gives a fault the arguments that follow its verb.
func aim(fault *webconsole.Fault, args []string) {
	switch objectOf(fault.Verb) {
	case objectSides:
		for _, side := range args {
			fault.Sides = append(fault.Sides, splitNames(side))
		}
	case objectNodes:
		fault.Who = splitNames(args...)
	default:
		fault.Who = args
	}
}

// splitNames cuts lists at their commas, except within brackets: a group's name or a client.id may hold one.
func splitNames(lists ...string) (names []string) {
	for _, list := range lists {
		depth, start := 0, 0
		for i, r := range list {
			switch {
			case r == '(':
				depth++
			case r == ')':
				depth--
			case r == ',' && depth == 0:
				names, start = append(names, list[start:i]), i+1
			}
		}
		names = append(names, list[start:])
	}
	return names
}

// askCluster makes one call, and prints its answer.
func askCluster[Answer any](command *cobra.Command, flags faultFlags, call func(*webconsole.Client, context.Context) (Answer, error), text func(Answer) string) error {
	client, err := webconsole.NewClient(flags.http.options())
	if err != nil {
		return badInput(fmt.Errorf("--http: %w", err))
	}
	answer, err := call(client, command.Context())
	if err != nil {
		return explainCall(err)
	}
	if flags.asJSON {
		encoder := json.NewEncoder(command.OutOrStdout())
		encoder.SetEscapeHTML(false)
		return encoder.Encode(answer)
	}
	_, err = io.WriteString(command.OutOrStdout(), printable(text(answer)))
	return err
}

// explainCall gives a call's failure its exit status, and its remedy if there is one.
func explainCall(err error) error {
	if errors.Is(err, webconsole.ErrNoServer) {
		return fmt.Errorf("%w\nCheck --http, or start one with: brokerlab cluster --http %s", err, defaultFaultAddr)
	}
	refusal, ok := errors.AsType[*webconsole.Refusal](err)
	switch {
	case !ok, refusal.Status == http.StatusServiceUnavailable:
		return err
	case refusal.Status == http.StatusUnauthorized:
		return badInput(fmt.Errorf("the token is missing or wrong: give the cluster's as --token or in %s", tokenVariable))
	case slices.Contains([]int{http.StatusNotFound, http.StatusConflict, http.StatusGatewayTimeout}, refusal.Status):
		return &exitError{exitFail, err}
	}
	return badInput(err)
}
