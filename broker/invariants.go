package broker

import (
	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Agreement checks that each follower which has matched its log to its leader's holds the same batches as that
// leader below the high watermark. It reads whole logs, and must be called between the nodes' turns.
func Agreement(nodes []*Node) error { return replica.Agreement(managersOf(nodes)) }

// Completeness checks that a broker which a decision has just put in an ISR holds every record that may have been
// committed. It must be called between the nodes' turns.
func Completeness(nodes []*Node, decision event.PartitionChanged, joiner int32, joinerEpoch int64) error {
	return replica.Completeness(managersOf(nodes), decision, joiner, joinerEpoch)
}

// Commitment checks that each replica which a decision makes fit to lead holds all that its leader has committed.
// brokerEpochs has the incarnations that the controller knows. It must be called between the nodes' turns.
func Commitment(nodes []*Node, decision event.PartitionChanged, brokerEpochs map[int32]int64) error {
	return replica.Commitment(managersOf(nodes), decision, brokerEpochs)
}

// Hearing checks that no follower has missed what its leader will not tell it again. It must be called between the nodes' turns.
func Hearing(nodes []*Node) error { return replica.Hearing(managersOf(nodes)) }

// MaxConnectionsToPeer is how many a broker needs to another's listener: to fetch, to send markers, and to verify transactions.
const MaxConnectionsToPeer = 3

func managersOf(nodes []*Node) []*replica.Manager {
	var managers []*replica.Manager
	for _, n := range nodes {
		if n.replicas != nil {
			managers = append(managers, n.replicas)
		}
	}
	return managers
}
