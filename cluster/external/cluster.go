package external

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/live"
)

const surveyPatience = 30 * time.Second

// Cluster is the user's cluster, for one run.
type Cluster struct {
	Survey
	options Options
	// client never creates a topic by asking about it, since that is off unless a kgo client is told otherwise.
	client *kgo.Client
}

// Connect asks the cluster what it is, and changes nothing. The caller must call Close.
func Connect(ctx context.Context, options Options) (c *Cluster, err error) {
	c = &Cluster{options: options}
	own := []kgo.Opt{kgo.SeedBrokers(options.Bootstrap...), kgo.ClientID("brokerlab"), kgo.MetadataMinAge(retryPause)}
	if c.client, err = kgo.NewClient(append(own, options.Security.Options(nil)...)...); err != nil {
		return nil, err
	}
	asking, cancel := context.WithTimeout(ctx, surveyPatience)
	defer cancel()
	if c.Survey, err = TakeSurvey(asking, c.client); err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot use the cluster at %s: %w", strings.Join(options.Bootstrap, ","), err)
	}
	return c, nil
}

// Close ends the lab's connections.
func (c *Cluster) Close() { c.client.Close() }

// target implements cluster.Target.
type target struct {
	*live.Machines
	commands Commands
	servers  map[int32]*server
	client   *security.Client
}

func (t target) Abilities() cluster.Abilities   { return t.commands.Abilities() }
func (target) Realm() *security.Realm           { return nil }
func (t target) Client(string) *security.Client { return t.client }
func (target) Network() host.Network            { return nil }

func (t target) Place(s cluster.Server) (cluster.Place, error) {
	b := t.servers[s.ID].broker
	return cluster.Place{Addr: net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))}, nil
}

func (t target) Program(s cluster.Server, _ map[string]string) cluster.Program {
	return t.servers[s.ID]
}

// Lend gives play the cluster as a target. However that ends, it then undoes every fault that is in force.
func (c *Cluster) Lend(ctx context.Context, play func(context.Context, cluster.Target) error) error {
	logDir, notify := c.options.LogDir, c.options.Notify
	if logDir == "" {
		dir, remove, err := scratch.Dir("brokerlab-commands-")
		if err != nil {
			return err
		}
		defer func() { _ = remove() }()
		logDir = dir
	}
	if err := os.MkdirAll(logDir, 0o755); err != nil {
		return err
	}
	run, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	t := target{live.NewMachines(func(string) live.Options { return live.Options{} }), c.options.Commands, map[int32]*server{}, c.options.Security}
	for _, b := range c.Brokers {
		t.servers[b.NodeID] = newServer(run, fail, &broker{BrokerDetail: b, commands: t.commands, logDir: logDir})
	}
	err := play(run, t)
	if t.Close(); err != nil {
		fail(err)
		notify("Undoing the faults, and removing the run's topics and groups.")
	}
	failures := make([]error, len(c.Brokers))
	var restoring sync.WaitGroup
	for i, id := range c.IDs() {
		restoring.Go(func() { failures[i] = t.servers[id].restore() })
	}
	restoring.Wait()
	if unrestored := errors.Join(failures...); unrestored != nil {
		if ctx.Err() != nil { // A caller that cancels may not look at the error.
			notify("Warning: %v", unrestored)
		}
		return errors.Join(context.Cause(run), unrestored)
	}
	if err := awaitBrokers(c.client, c.IDs()); err != nil {
		notify("Warning: every fault was undone, yet not every broker serves after %v: %v", cleanupPatience, err)
	}
	return context.Cause(run) // The last commands may have failed after the director had finished.
}

// Remove only warns of a failure, which must not cost the user the run's result.
func (c *Cluster) Remove(topics, groups []string) {
	if len(groups) > 0 {
		if err := deleteGroups(c.client, groups); err != nil {
			c.options.Notify("Warning: these groups may be left on the cluster: %s: %v", strings.Join(groups, ", "), err)
		}
	}
	if err := deleteTopics(c.client, topics); err != nil {
		c.options.Notify("Warning: these topics may be left on the cluster: %s: %v", strings.Join(topics, ", "), err)
	}
}
