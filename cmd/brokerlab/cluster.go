package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/live"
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
	if spec.Place, err = flags.places(spec.Controllers); err != nil {
		return err
	}
	director := &clusterDirector{spec: spec, stdout: stdout, logger: newLogger(stderr)}
	director.logger.Printf("starting, with data in %s", printable(flags.dataDir))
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
	spec.Config, err = parseOverrides(f.overrides)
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

// places gives brokers the ports that were asked for, and controllers free ones.
func (f clusterFlags) places(controllers int) (func(string, int32) cluster.Place, error) {
	nodes := f.brokers + controllers
	free, err := tcp.FreeAddrs(2 * nodes)
	return func(name string, id int32) cluster.Place {
		i := int(id) - 1
		if id >= cluster.FirstControllerID {
			i = f.brokers + int(id-cluster.FirstControllerID)
		}
		place := cluster.Place{Addr: free[i], ControllerAddr: free[nodes+i], DataDir: filepath.Join(f.dataDir, name)}
		if f.port != 0 {
			place.Addr = fmt.Sprint("127.0.0.1:", f.port+i)
		}
		return place
	}, err
}
