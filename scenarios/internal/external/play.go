package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/scenarios/internal/stage"
)

const (
	target         = "external"
	surveyPatience = 30 * time.Second
)

// visit is one run on the user's cluster.
type visit struct {
	Options
	// client never creates a topic by asking about it, since that is off unless a kgo client is told otherwise.
	client *kgo.Client
	found  survey
	// scenario is fitted to the cluster, so its topics and groups are all that the run may create or remove.
	scenario spec.Scenario
}

// Play runs a scenario that passed Check. However it ends, it first undoes its faults and removes its topics and groups.
func Play(ctx context.Context, s spec.Scenario, options Options) (h *history.History, err error) {
	v := &visit{Options: options}
	v.Notes = cmp.Or(v.Notes, io.Discard)
	if v.LogDir == "" {
		var remove func() error
		if v.LogDir, remove, err = scratch.Dir("brokerlab-commands-"); err != nil {
			return nil, err
		}
		defer func() { _ = remove() }()
	}
	if err := os.MkdirAll(v.LogDir, 0o755); err != nil {
		return nil, err
	}
	if v.client, err = kgo.NewClient(kgo.SeedBrokers(v.Bootstrap...), kgo.ClientID("brokerlab"), kgo.MetadataMinAge(retryPause)); err != nil {
		return nil, err
	}
	defer v.client.Close()
	asking, cancel := context.WithTimeout(ctx, surveyPatience)
	defer cancel()
	if v.found, err = takeSurvey(asking, v.client); err != nil {
		return nil, fmt.Errorf("cannot use the cluster at %s: %w", strings.Join(v.Bootstrap, ","), err)
	}
	prefix := newPrefix(v.Prefix)
	if v.scenario, err = fit(s, v.found, prefix, v.notify); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnfit, err)
	}
	if ids := v.found.ids(); ids[0] != 1 || int(ids[len(ids)-1]) != len(ids) {
		v.notify("The scenario's brokers 1 to %d are those with ids %v.", len(ids), ids)
	}
	v.notify("The run's topics and groups begin with %s", prefix)
	defer v.removeTopicsAndGroups()
	return v.play(ctx)
}

func (v *visit) notify(format string, args ...any) { fmt.Fprintf(v.Notes, format+"\n", args...) }

func (v *visit) play(ctx context.Context) (*history.History, error) {
	run, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	servers := map[int32]*server{}
	for _, b := range v.found.brokers {
		servers[b.NodeID] = newServer(run, fail, &broker{BrokerDetail: b, commands: v.Commands, logDir: v.LogDir})
	}
	h, err := stage.Play(run, v.scenario, director.World{
		Target: target, Bootstrap: v.Bootstrap,
		Server: func(_ string, id int32, _ map[string]string) cluster.Server { return servers[id] },
		Borrowed: &cluster.Borrowed{
			IDs: v.found.ids(), Partitions: v.partitions(),
			Inject: func(id int32, verb string, by time.Duration) func() { return servers[id].inject(verb, by) },
		},
	})
	if err != nil {
		fail(err)
		v.notify("Undoing the faults, and removing the run's topics and groups.")
	}
	failures := make([]error, len(v.found.brokers))
	var restoring sync.WaitGroup
	for i, id := range v.found.ids() {
		restoring.Go(func() { failures[i] = servers[id].restore() })
	}
	restoring.Wait()
	if unrestored := errors.Join(failures...); unrestored != nil {
		if ctx.Err() != nil { // A caller that cancels may not look at the error.
			v.notify("Warning: %v", unrestored)
		}
		return nil, errors.Join(context.Cause(run), unrestored)
	}
	if err := awaitBrokers(v.client, v.found.ids()); err != nil {
		v.notify("Warning: every fault was undone, yet not every broker serves after %v: %v", cleanupPatience, err)
	}
	// The last commands may have failed after the director had finished.
	if err := context.Cause(run); err != nil {
		return nil, err
	}
	return h, nil
}

func (v *visit) partitions() []event.TopicPartition {
	var partitions []event.TopicPartition
	for _, t := range v.scenario.Topics {
		for i := range int32(t.Partitions) {
			partitions = append(partitions, event.TopicPartition{Topic: t.Name, Partition: i})
		}
	}
	return partitions
}

// removeTopicsAndGroups only warns of a failure, which must not cost the user the run's result.
func (v *visit) removeTopicsAndGroups() {
	if groups := spec.ClusterSpec(v.scenario).ConsumerGroups(); len(groups) > 0 {
		if err := deleteGroups(v.client, groups); err != nil {
			v.notify("Warning: these groups may be left on the cluster: %s: %v", strings.Join(groups, ", "), err)
		}
	}
	var topics []string
	for _, t := range v.scenario.Topics {
		topics = append(topics, t.Name)
	}
	if err := deleteTopics(v.client, topics); err != nil {
		v.notify("Warning: these topics may be left on the cluster: %s: %v", strings.Join(topics, ", "), err)
	}
}
