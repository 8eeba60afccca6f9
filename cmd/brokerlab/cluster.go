package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/live"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/tcp"
)

type clusterFlags struct {
	brokers, port int
	dataDir       string
	overrides     []string
}

func clusterCommand() *cobra.Command {
	var flags clusterFlags
	command := &cobra.Command{
		Use:   "cluster",
		Short: "Run several brokers in one process, on loopback",
		Long: "Run several brokers in one process, on loopback, and print \"ready HOST:PORT,...\" once they serve.\n" +
			"SIGINT or SIGTERM stops them gracefully.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runCluster(untilSignal(command.Context()), flags, command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	command.Flags().IntVar(&flags.brokers, "brokers", 3, "how many brokers; two get a separate controller")
	command.Flags().IntVar(&flags.port, "port", 9092, "the first broker's port, which the others' follow; 0 picks free ones")
	command.Flags().StringVar(&flags.dataDir, "data", "", "keep the data in `DIR` (default: a temporary folder, removed at the end)")
	command.Flags().StringArrayVar(&flags.overrides, "override", nil, "set a property on every node, as `KEY=VALUE`; may be repeated")
	return command
}

func runCluster(ctx context.Context, flags clusterFlags, stdout, stderr io.Writer) error {
	spec, err := flags.spec()
	if err != nil {
		return badInput(err)
	}
	if flags.dataDir == "" {
		if flags.dataDir, err = os.MkdirTemp("", "brokerlab-"); err != nil {
			return err
		}
		defer os.RemoveAll(flags.dataDir)
	}
	unlock, err := live.LockFolder(flags.dataDir)
	if err != nil {
		return err
	}
	defer unlock()
	if err := flags.checkEarlierData(); err != nil {
		return badInput(err)
	}
	quorum, err := flags.quorum(spec.Controllers)
	if err != nil {
		return err
	}
	if spec.Place, err = flags.places(quorum); err != nil {
		return err
	}
	if err := spec.CheckConfig(); err != nil {
		return badInput(err)
	}
	director := &clusterDirector{spec: spec, stdout: stdout, logger: newLogger(stderr)}
	director.invitation = invitation{int32(flags.brokers + 1), spec.Bootstrap()[flags.brokers-1], filepath.Join(flags.dataDir, "added"), quorum}
	director.logger.Printf("starting, with data in %s", printable(flags.dataDir))
	logIneffective(director.logger, settings.Node.Values(spec.Config).Ineffective(), nil)
	return director.run(ctx)
}

func (f clusterFlags) spec() (spec cluster.Spec, err error) {
	if f.brokers < 1 || f.brokers > cluster.MaxBrokers {
		return spec, fmt.Errorf("--brokers must be from 1 to %d, not %d", cluster.MaxBrokers, f.brokers)
	}
	if highest := math.MaxUint16 + 1 - f.brokers; f.port < 0 || f.port > highest {
		return spec, fmt.Errorf("--port must be from 0 to %d, not %d", highest, f.port)
	}
	spec.Brokers = f.brokers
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

// checkEarlierData refuses a size that would change the voters of the cluster in the folder, or strand its replicas.
func (f clusterFlags) checkEarlierData() error {
	earlier := 0
	for {
		if _, err := os.Stat(filepath.Join(f.dataDir, fmt.Sprint("broker-", earlier+1))); err != nil {
			break
		}
		earlier++
	}
	if earlier == 0 || earlier == f.brokers || earlier >= 3 && f.brokers > earlier {
		return nil
	}
	return fmt.Errorf("%s holds a cluster of another size: use --brokers %d, or another folder", f.dataDir, earlier)
}

// quorum picks the voters' addresses: those of the separate controllers, or else of the first three brokers.
func (f clusterFlags) quorum(controllers int) ([]string, error) {
	addrs, err := pickQuorum(f.dataDir, cmp.Or(controllers, min(f.brokers, 3)), thisMachine{}.AddrIsFree)
	if err != nil {
		return nil, err
	}
	return addrs, rememberQuorum(f.dataDir, addrs)
}

// places gives brokers the ports that were asked for, and voters the quorum's addresses.
func (f clusterFlags) places(quorum []string) (func(string, int32) cluster.Place, error) {
	free, err := tcp.FreeAddrs(f.brokers)
	return func(name string, id int32) cluster.Place {
		place := cluster.Place{DataDir: filepath.Join(f.dataDir, name)}
		if id >= cluster.FirstControllerID {
			place.ControllerAddr = quorum[id-cluster.FirstControllerID]
			return place
		}
		i := int(id) - 1
		if place.Addr = free[i]; f.port != 0 {
			place.Addr = fmt.Sprint("127.0.0.1:", f.port+i)
		}
		if i < len(quorum) {
			place.ControllerAddr = quorum[i]
		}
		return place
	}, err
}
