package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/cluster/webconsole"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/suggest"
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
	var f fault.Fault
	command := &cobra.Command{
		Use:   "fault VERB WHO...",
		Short: "Inject a fault into a running \"cluster --http\"",
		Long: "Inject a fault into a running \"cluster --http\", print its id, and return once it is in effect.\n" +
			"The exit status is 1 if a name means nobody at present or the cluster refuses, 2 for an unknown verb, node or topic\n" +
			"or a wrong token, and 3 if no cluster answers.\n\n" +
			"WHO is broker-2, controller-1, brokers, controllers, any-broker, active-controller, leader(TOPIC/0), follower(TOPIC/0),\n" +
			"followers(TOPIC/0), coordinator(GROUP), zone(NAME), brokers(ZONE), any-zone or, on links, clients or client(CLIENT.ID).\n" +
			"Several names are several arguments, or joined by commas. Under partition, each argument is a side.\n\n" + verbTable(),
		Example: faultExamples,
		Args:    verbAndWho,
		RunE: func(command *cobra.Command, args []string) error {
			aim(&f, args[0], args[1:])
			inject := func(client *webconsole.Client, ctx context.Context) (loopback.Injected, error) {
				injected, err := client.Inject(ctx, f)
				if injected.Warning != "" {
					command.PrintErrln("warning:", printable(injected.Warning))
				}
				return injected, err
			}
			return askCluster(command, shared, inject, injectedText)
		},
	}
	offerKeys(command.Flags(), &f)
	flags := command.PersistentFlags()
	flags.StringVar(&shared.http.addr, "http", defaultFaultAddr, "the cluster's --http `ADDR`, or its console's URL, which may hold the token")
	flags.StringVar(&shared.http.token, "token", "", "the cluster's `TOKEN` (default: $"+tokenVariable+")")
	flags.BoolVar(&shared.asJSON, "json", false, "print the HTTP API's answer as one line of JSON")
	command.AddCommand(faultUndoCommand(&shared), faultWaitCommand(&shared),
		callCommand(&shared, "list", "List the faults in force", (*webconsole.Client).Faults, inForceText),
		callCommand(&shared, "heal", "Undo every fault", (*webconsole.Client).Heal, undoneText),
		callCommand(&shared, "nodes", "List the brokers and controllers, and their state", (*webconsole.Client).Nodes, nodesText))
	return command
}

// verbAndWho words in flags what the cluster would word in a scenario's keys.
func verbAndWho(command *cobra.Command, args []string) error {
	var names []string
	for _, verb := range fault.Verbs() {
		if len(args) == 0 || args[0] != verb.Name {
			names = append(names, verb.Name)
			continue
		}
		if len(args) == 1 {
			return fmt.Errorf("%s needs %s", verb.Name, verb.Object)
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

// offerKeys gives each key of a fault its flag.
func offerKeys(flags *pflag.FlagSet, f *fault.Fault) {
	flags.Func("for", "have the cluster undo it after `DURATION`, which the command does not wait for (default: not until undo or heal)", func(text string) (err error) {
		if f.For, err = time.ParseDuration(text); err == nil && f.For <= 0 {
			err = errors.New("it must be more than 0; leave it out for a fault that lasts until it is undone")
		}
		return err
	})
	for _, key := range fault.Keys() {
		switch field := key.In(f).Addr().Interface().(type) {
		case *[]string:
			flags.Func(key.Name, key.Help, func(list string) error {
				*field = append(*field, fault.SplitList(list)...)
				return nil
			})
		case *fault.Share:
			flags.Func(key.Name, key.Help, func(text string) error { return field.UnmarshalText([]byte(text)) })
		case *bool:
			flags.BoolVar(field, key.Name, false, key.Help)
		case *time.Duration:
			flags.DurationVar(field, key.Name, 0, key.Help)
		case *string:
			flags.StringVar(field, key.Name, "", key.Help)
		case *int:
			flags.IntVar(field, key.Name, 0, key.Help)
		case **int64:
			flags.Func(key.Name, key.Help, func(text string) error {
				number, err := strconv.ParseInt(text, 10, 64)
				*field = &number
				return err
			})
		case *[]int32:
			flags.Int32SliceVar(field, key.Name, nil, key.Help)
		default:
			panic("no kind of flag fits the key " + key.Name)
		}
	}
}

// aim gives a fault its verb, and the arguments that follow it.
func aim(f *fault.Fault, verb string, args []string) {
	f.Verb = verb
	for _, arg := range args {
		switch fault.VerbOf(verb).Object {
		case fault.OnSides:
			f.Sides = append(f.Sides, fault.SplitList(arg))
		case fault.OnNodes:
			f.Who = append(f.Who, fault.SplitList(arg)...)
		default:
			f.Who = append(f.Who, arg)
		}
	}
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
	return printResult(command, flags.asJSON, answer, text)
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
