package cluster

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// RecoveryTime is how long a broker takes to check its logs after an unclean end.
type RecoveryTime struct {
	// Partition is for each that it has, and GiB for the size of their last segments, which Kafka reads whole.
	Partition time.Duration `yaml:"partition"`
	GiB       time.Duration `yaml:"gib"`
}

// firstStartSpread is Kafka's default time between a broker's heartbeats.
const firstStartSpread = 2 * time.Second

// startTime is how long the incarnation that is about to begin takes before it listens. Nothing is measured until the
// cluster is up, so a first start only has to be uneven. Otherwise every seed would put a fault at the same point between two heartbeats.
func (n *node) startTime() time.Duration {
	c := n.cluster
	switch spread := min(c.spec.StartTime, firstStartSpread); {
	case n.isClient():
		return 0
	case n.incarnations == 1 && c.can.Simulated && spread > 0:
		return time.Duration(c.director.Rand().Int64N(int64(spread)))
	case n.incarnations == 1:
		return 0
	}
	wait, recovery := c.spec.StartTime, c.spec.RecoveryTime
	if n.endedCleanly || recovery == (RecoveryTime{}) {
		return wait
	}
	segments, _ := n.segments() // A folder that cannot be read has nothing to recover.
	for i, s := range segments {
		if i+1 == len(segments) || segments[i+1].partition != s.partition {
			wait += recovery.Partition + time.Duration(float64(recovery.GiB)*float64(s.sizeBytes)/(1<<30))
		}
	}
	return wait
}

// startUp runs in the node's first turn.
func (n *node) startUp(h host.Host, life *incarnation, wait time.Duration) {
	if wait == 0 {
		n.run(h, life)
		return
	}
	life.stop = func() { h.Exit(nil) }
	h.After(wait, func() { n.run(h, life) })
}

// strainTime is how long a broker's requests are slow after it has become a follower. Kafka's wait while it stops
// leading and starts a fetcher, so that a producer has several in flight when it hears of the new leader.
const strainTime = 100 * time.Millisecond

func (n *node) strainBy(e event.Event) {
	_, follows := e.(event.BecameFollower)
	if machine, simulated := n.machine.(interface{ Strain(time.Duration) }); follows && simulated {
		machine.Strain(strainTime)
	}
}
