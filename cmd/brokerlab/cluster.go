package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/live"
	"github.com/brokerlab/brokerlab/scenarios"
)

// startGrace is how long a cluster that is told to stop may go on starting. Only one that has started stops cleanly.
const startGrace = 10 * time.Second

type clusterFlags struct {
	brokers, port                          int
	dataDir                                string
	zones                                  []string
	zoneLatency, startTime                 time.Duration
	overrides                              []string
	quick, secure, json, quiet, withParent bool
	http                                   httpFlags
	play                                   playFlags
}

func clusterCommand() *cobra.Command {
	var flags clusterFlags
	command := &cobra.Command{
		Use:   "cluster",
		Short: "Run several brokers in one process, on loopback",
		Long: "Run several brokers in one process, on loopback, and print \"ready HOST:PORT,...\" once they serve.\n" +
			"With --faults, play a scenario's faults on your own clients, print \"played N of M faults\", and serve on.\n" +
			"SIGINT or SIGTERM stops them gracefully.",
		Example: `  brokerlab cluster
  brokerlab cluster --quick --port 0 --json --exit-with-parent
  brokerlab cluster --brokers 6 --zones a,b,c --http 9080
  brokerlab cluster --faults failover`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stderr := untilSignal(command.Context()), command.ErrOrStderr()
			if flags.withParent {
				ctx = untilParentEnds(ctx)
			}
			if flags.quiet {
				stderr = io.Discard
			}
			return runCluster(ctx, flags, command.OutOrStdout(), newLogger(stderr))
		},
	}
	command.Flags().IntVar(&flags.brokers, "brokers", 3, "run `N` brokers; the first three are also the controllers, and two get a separate one so that either can die")
	command.Flags().IntVar(&flags.port, "port", 9092, "listen on 127.0.0.1, at `PORT`, PORT+1 and so on; 0 picks free ones")
	command.Flags().StringVar(&flags.dataDir, "data", "", "keep the data in `DIR`, to start again with the same --brokers; three or more may also grow (default: a temporary folder, removed at the end)")
	command.Flags().StringArrayVar(&flags.overrides, "override", nil, "set a property on every node, as `KEY=VALUE`, except those that name a node, such as node.id, listeners and log.dirs; may be repeated")
	command.Flags().StringSliceVar(&flags.zones, "zones", nil, "deal the nodes over the zones `A,B,C`, which become their broker.rack")
	command.Flags().DurationVar(&flags.zoneLatency, "zone-latency", 0, "delay each direction of the links that cross zones by `DURATION`")
	command.Flags().DurationVar(&flags.startTime, "start-time", 0, "have a restarted node take `DURATION` before it listens")
	command.Flags().BoolVar(&flags.quick, "quick", false, "use short timeouts, so that a failover takes less than a second and groups form at once; --override wins")
	command.Flags().BoolVar(&flags.secure, "secure", false, "take only SASL_SSL and enforce ACLs, under a new certificate authority and with the user admin")
	command.Flags().BoolVar(&flags.json, "json", false, "print the ready line as {\"bootstrap\": ..., \"http\": ...}")
	command.Flags().BoolVar(&flags.quiet, "quiet", false, "log nothing but an error that ends the cluster")
	command.Flags().BoolVar(&flags.withParent, "exit-with-parent", false, "stop when the process that started it ends")
	flags.http.offer(command, "the console, the fault API and metrics")
	flags.play.offer(command)
	return command
}

// runCluster returns once the cluster has shut down after ctx is done, has failed to start, or has no broker left.
func runCluster(ctx context.Context, flags clusterFlags, stdout io.Writer, logger *log.Logger) error {
	spec, scenario, err := flags.specAndScenario()
	if err != nil {
		return badInput(err)
	}
	console, err := flags.http.listen(spec.Restricts())
	if err != nil {
		return err
	}
	if console != nil {
		defer console.Close()
	}
	if flags.dataDir == "" {
		var remove func() error
		if flags.dataDir, remove, err = scratch.Dir("brokerlab-"); err != nil {
			return err
		}
		defer func() { _ = remove() }()
	}
	unlock, err := live.LockFolder(flags.dataDir)
	if err != nil {
		return err
	}
	defer unlock()
	options := loopback.Options{
		Dir: flags.dataDir, Port: flags.port, Links: console != nil || scenario != nil || spec.ZoneLatency > 0, Record: logEntries(logger),
		ElasticTime: flags.quick,
	}
	folder := readFolder(flags.dataDir)
	if options.Spec, err = folder.fit(spec); err != nil {
		return badInput(err)
	}
	if err := checkVoters(scenario, spec, options.Spec, flags.dataDir); err != nil {
		return badInput(err)
	}
	if options.Quorum, err = claimQuorum(flags.dataDir, options.Spec); err != nil {
		return err
	}
	if options.Realm, err = folder.claimRealm(spec.Security); err != nil {
		return badInput(err)
	}
	logger.Printf("starting, with data in %s", printable(flags.dataDir))
	logNotice(logger, spec.Config, nil)

	running, err := startCluster(ctx, options, spec.Brokers, logger)
	if running == nil {
		return err
	}
	defer running.Close()
	var playback *scenarios.Playback
	if scenario != nil {
		playback, err = scenarios.PreparePlayback(ctx, scenario, running, func(text string) { logger.Print(printable(text)) })
	}
	if ctx.Err() != nil {
		logger.Print(stoppingNotice)
		return running.Shutdown(context.Background())
	} else if err != nil {
		return errors.Join(err, running.Shutdown(context.Background()))
	}
	if console != nil {
		console.ServeCluster(running)
		logger.Print("console at ", console.URL())
	}
	addrs := running.Addrs()
	ready := readyLine{Bootstrap: strings.Join(addrs, ",")}
	if console != nil {
		ready.HTTP = console.URL()
	}
	if !spec.Security.IsOn() {
		logger.Print(printable(invitation{max(int32(len(addrs)), slices.Max(options.Spec.BrokerIDs())) + 1, addrs[len(addrs)-1], filepath.Join(flags.dataDir, "added"), options.Quorum}.String()))
	} else if err := ready.addLogins(running, spec.Security.Users, logger); err != nil {
		return errors.Join(err, running.Shutdown(context.Background()))
	}
	ready.announce(stdout, flags.json)
	stopPlaying := func() {}
	if playback != nil {
		stopPlaying = playInBackground(playback, len(scenario.Faults), flags.play.delay(), stdout)
	}
	defer stopPlaying()

	select {
	case <-running.Halted():
		return running.Err()
	case <-ctx.Done():
		logger.Print(stoppingNotice)
		stopPlaying()
		return running.Shutdown(context.Background())
	}
}

// startCluster returns a cluster whose brokers all serve, those past its spec included. It returns none, and perhaps
// no error, if ctx ends first.
func startCluster(ctx context.Context, options loopback.Options, brokers int, logger *log.Logger) (*loopback.Cluster, error) {
	starting, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	undisturbed := context.AfterFunc(ctx, func() {
		logger.Print(stoppingNotice)
		time.AfterFunc(startGrace, giveUp)
	})
	running, err := loopback.Start(starting, options)
	if err != nil {
		undisturbed()
		return nil, err
	}
	for id := options.Spec.Brokers + 1; id <= brokers && err == nil; id++ {
		if _, err = running.Inject(starting, fault.Fault{Verb: fault.Start, Who: []string{fault.BrokerName(int32(id))}}); err == nil {
			err = running.WaitForReady(starting)
		}
	}
	if !undisturbed() || err != nil {
		return nil, errors.Join(err, running.Shutdown(context.Background()))
	}
	return running, nil
}

func logEntries(logger *log.Logger) func(history.Entry) {
	phases := map[history.Phase]string{history.Injected: "fault", history.Undone: "undone", history.NeverFired: "never fired"}
	return func(entry history.Entry) {
		switch entry.Type {
		case history.Event:
			logger.Printf("%s: %s", entry.Client, printable(entry.Event.String()))
		case history.Fault:
			logger.Printf("%s: %s", phases[entry.Fault.Phase], printable(entry.Fault.Text))
		}
	}
}

func (f clusterFlags) spec() (spec cluster.Spec, err error) {
	if f.brokers < 1 || f.brokers > fault.MaxBrokers {
		return spec, fmt.Errorf("--brokers must be from 1 to %d, not %d", fault.MaxBrokers, f.brokers)
	}
	if highest := math.MaxUint16 + 1 - f.brokers; f.port < 0 || f.port > highest {
		return spec, fmt.Errorf("--port must be from 0 to %d, not %d", highest, f.port)
	}
	spec.Brokers, spec.Zones.Names, spec.ZoneLatency, spec.StartTime = f.brokers, f.zones, f.zoneLatency, f.startTime
	if f.secure {
		spec.Security = cluster.Secure()
	}
	if f.brokers == 2 {
		spec.Controllers = 1 // Two voters could spare neither.
	}
	if spec.Config, err = parseOverrides(f.overrides); err != nil {
		return spec, err
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Config)) {
		err = errors.Join(err, cluster.CheckSetting(name))
	}
	return spec, err
}
