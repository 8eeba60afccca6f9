package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/cluster/webconsole"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/timeline"
	"github.com/brokerlab/brokerlab/live"
	"github.com/brokerlab/brokerlab/net/tcp"
)

func serveCommand() *cobra.Command {
	var overrides, firstUsers []string
	var transport tcp.Transport
	var web httpFlags
	command := &cobra.Command{
		Use:   "serve [server.properties]",
		Short: "Run one node on real sockets and files",
		Long: "Run one node from Kafka's own properties, with no format step. With no file, it is a one-node cluster on\n" +
			defaultServeAddr + " that keeps its data in ./" + defaultServeDir + ". SIGINT or SIGTERM stops it gracefully.",
		Example: `  brokerlab serve
  brokerlab serve --override listeners=PLAINTEXT://127.0.0.1:19092 --override log.dirs=/var/tmp/one
  brokerlab serve server-1.properties --http 9080`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			node, err := gatherProperties(args, overrides)
			if err == nil {
				node.firstUsers, err = parseFirstUsers(firstUsers)
			}
			if err != nil {
				return badInput(err)
			}
			return serve(untilSignal(command.Context()), node, live.Options{Transport: transport}, web, command.ErrOrStderr())
		},
	}
	command.Flags().StringArrayVar(&overrides, "override", nil, "set a property, as `KEY=VALUE`, over that of the file; an unknown name is refused; may be repeated")
	command.Flags().StringArrayVar(&firstUsers, "add-scram", nil,
		"begin a new cluster with a `USER`, as in SCRAM-SHA-512=[name=admin,password=TEXT]; may be repeated")
	command.Flags().BoolVar(&transport.NoSendfile, "no-sendfile", false, "copy fetched records through memory, to measure what sendfile saves")
	web.offer(command, "the console and metrics")
	return command
}

func parseFirstUsers(flags []string) (passwords []security.SaltedPassword, err error) {
	for _, text := range flags {
		mechanism, fields, _ := strings.Cut(text, "=")
		p, err := security.ParseSalted(strings.TrimSpace(mechanism), strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(fields), "["), "]"))
		if err == nil && p.User == "" {
			err = errors.New("it needs the user's name, as in SCRAM-SHA-512=[name=admin,password=TEXT]")
		}
		if err != nil {
			return nil, fmt.Errorf("--add-scram: %w", err)
		}
		passwords = append(passwords, p)
	}
	return passwords, nil
}

// serve runs a node until it halts, or until it has shut down after ctx is done.
func serve(ctx context.Context, node nodeProperties, options live.Options, web httpFlags, stderr io.Writer) error {
	config, copied := broker.ParseConfig(node.given)
	if copied != nil && !errors.Is(copied, broker.ErrCopied) {
		if len(node.unknown) > 0 {
			copied = fmt.Errorf("%w\nThese lines were passed over:%s", copied, indented(node.unknown))
		}
		return badInput(copied)
	}
	if len(node.firstUsers) > 0 && !config.IsController() {
		return badInput(errors.New("--add-scram is for the controllers, which keep the users; on a running cluster use brokerlab configs"))
	}
	if web.addr != "" && len(config.Advertised()) == 0 {
		return badInput(errors.New("--http needs a broker: the console asks through Kafka's client protocol, which a node that is only a controller does not speak.\n" +
			"Give --http to any broker of this cluster, and it shows them all"))
	}
	unlock, err := claim(config, copied, node.picked)
	if err != nil {
		return err
	}
	defer unlock()
	console, err := web.listen(config.Restricts())
	if err != nil {
		return err
	}
	logger := newLogger(stderr)
	logger.Printf("starting, with data in %s", printable(config.Dir()))
	logNotice(logger, node.given, node.unknown)
	observe := func(event.Event) {}
	if console != nil {
		defer console.Close()
		events := new(timeline.Timeline)
		observe = func(e event.Event) { events.AddEvent(fmt.Sprint("broker-", config.ID()), e) }
		addr, client := config.AsBroker()
		console.ServeNode(webconsole.Node{Addr: addr, Client: client, Timeline: events})
		logger.Print("console at ", console.URL())
	}

	return runNode(ctx, config.WithFirstUsers(node.firstUsers), options, logger, observe, func(addr string, nextID int32) {
		if node.picked {
			if err := rememberQuorum(config.Dir(), config.Controllers()); err != nil {
				logger.Printf("the controller's address will change at the next start: %s", printable(err.Error()))
			}
		}
		if config.IsController() && config.IsPlain() {
			logger.Print(printable(invitation{nextID, addr, config.Dir(), config.Controllers()}.String()))
		}
	})
}

func runNode(ctx context.Context, config broker.Config, options live.Options, logger *log.Logger, observe func(event.Event), onReady func(addr string, nextID int32)) (err error) {
	defer padHeap()()
	machine := live.NewMachine("server", options)
	defer machine.Close()
	var node *broker.Node
	events := eventLog{logger: logger}
	exited := make(chan error, 1)
	machine.Start(host.Process{
		Boot: func(h host.Host) { node = broker.Start(h, config) },
		Events: func(e event.Event) {
			observe(e)
			events.write(e)
			if ready, ok := e.(event.NodeReady); ok {
				onReady(ready.Addr, node.NextID())
			}
		},
		Exited: func(err error) {
			events.endStart()
			exited <- err
		},
	})
	select {
	case err = <-exited:
	case <-ctx.Done():
		logger.Print(stoppingNotice)
		machine.Post(func() { node.Shutdown() })
		err = <-exited
	}
	if failure, ok := errors.AsType[*host.PanicError](err); ok {
		logger.Print(failure.Stack)
	}
	if err != nil {
		return fmt.Errorf("the node halted: %w", err)
	}
	logger.Print("stopped")
	return nil
}

const stoppingNotice = "stopping gracefully; signal again to end at once"

func newLogger(stderr io.Writer) *log.Logger {
	return log.New(stderr, "", log.LstdFlags|log.Lmicroseconds)
}
