package bench

import (
	"cmp"
	"context"
	"time"

	"github.com/brokerlab/brokerlab/cluster/launch"
	"github.com/brokerlab/brokerlab/workloads/load"
)

// run gives the cluster a load on a new topic, and returns once that topic is gone.
func (c *cluster) run(ctx context.Context, l clientLoad, leadIn time.Duration) (loadRound, error) {
	spec := load.Spec{
		Cluster: c.Cluster, Topic: loadTopic, Partitions: loadPartitions, Replication: l.replicas,
		RecordBytes: l.recordBytes, Acks: l.acks, Codec: l.codec, BatchBytes: loadBatchBytes, Linger: l.linger,
		Rate: l.rate, Warmup: leadIn, Duration: l.window, Consume: true,
	}
	if l.tls {
		spec.Bootstrap, spec.Security = c.nodes.TLSBootstrap()
	}
	var before, after launch.Usage
	var beforeErr, afterErr error
	if c.nodes != nil {
		spec.OnMeasure = func(start bool) {
			if start {
				before, beforeErr = c.nodes.Usage()
			} else {
				after, afterErr = c.nodes.Usage()
			}
		}
	}
	outcome, err := load.Run(ctx, spec)
	if err = cmp.Or(beforeErr, afterErr, err); err != nil {
		return loadRound{}, err
	}
	return loadRound{
		produced: float64(outcome.Produced), consumed: float64(outcome.Consumed), elapsed: outcome.Elapsed,
		ack: outcome.Ack, endToEnd: outcome.EndToEnd, lateness: outcome.Lateness,
		brokerCPU: after.CPU - before.CPU, peakRSS: after.PeakRSS,
	}, c.awaitDeletion(ctx)
}
