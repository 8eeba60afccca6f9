package draw

import (
	"fmt"
	"time"

	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// aim is a state that a seed steers for. The seed alone chooses it, so a campaign learns nothing as it goes, and its
// shards add up. The weights are set by how seldom explore reports the state's rare paths without them.
type aim struct {
	weight int
	// What the state needs: so many replicas, a group, transactions, a compacted topic. A user's scenario that lacks one
	// of the first three gets scattered faults instead.
	replicas                        int
	group, transactions, compaction bool
	// spareBrokers is how many more brokers than those replicas a drawn cluster gets.
	spareBrokers int
	// shape, unless it is nil, changes a drawn scenario so as to widen the window.
	shape func(d dice, s *spec.Scenario, session time.Duration)
	// round adds the faults of one try, from a time on, and returns how long it takes. Without it, faults are scattered.
	round func(n *nemesis, at time.Duration) time.Duration
}

var aims = []aim{
	{weight: 20},
	{weight: 7, replicas: 2, shape: dice.spareAReplica, round: (*nemesis).sickMachine},
	{weight: 4, replicas: 1, shape: dice.syncEachWrite, round: (*nemesis).blackout},
	{weight: 8, replicas: 3, shape: dice.retryForLong, round: (*nemesis).deposeAndRestore},
	{weight: 6, replicas: 3, shape: dice.spareAReplica, round: (*nemesis).loseReplicasInTurn},
	{weight: 3, replicas: 3, spareBrokers: 1, shape: dice.spareNoReplica, round: (*nemesis).replaceReplica},
	{weight: 4, replicas: 2, shape: dice.electUncleanly, round: (*nemesis).alternateLeaders},
	{weight: 4, replicas: 3, shape: dice.rollOften, round: (*nemesis).crashInRepair},
	{weight: 3, compaction: true},
	{weight: 3, compaction: true, transactions: true, shape: dice.transactOften},
	{weight: 12, replicas: 3, transactions: true, shape: dice.transactOften, round: (*nemesis).strandTransaction},
	{weight: 10, transactions: true, shape: dice.timeOutSoon, round: (*nemesis).outlastTransaction},
	{weight: 6, replicas: 3, group: true, shape: dice.shareWork, round: (*nemesis).strandCoordinator},
	{weight: 5, group: true, shape: dice.outlastRequests, round: (*nemesis).commitAcrossRejoin},
	{weight: 5, group: true, shape: dice.shareWork, round: (*nemesis).churn},
}

func aimOf(seed uint64) aim {
	total := 0
	for _, a := range aims {
		total += a.weight
	}
	roll, i := newDice(seed, aimStream).IntN(total), 0
	for ; roll >= aims[i].weight; i++ {
		roll -= aims[i].weight
	}
	return aims[i]
}

func (a aim) fits(n *nemesis) bool {
	return n.topic.Replication >= max(a.replicas, 1) && (!a.group || len(n.groups()) > 0) && (!a.transactions || len(n.transactors()) > 0)
}

// spareAReplica lets writes go on while one replica is away.
func (d dice) spareAReplica(s *spec.Scenario, _ time.Duration) {
	s.Cluster.Config["min.insync.replicas"] = fmt.Sprint(min(s.Topics[0].Replication-1, oneOf(d, 1, 2, 2, 2)))
}

// spareNoReplica makes each replica that leaves the ISR an eligible leader.
func (d dice) spareNoReplica(s *spec.Scenario, _ time.Duration) {
	s.Cluster.Config["min.insync.replicas"] = "3"
}

func (d dice) syncEachWrite(s *spec.Scenario, _ time.Duration) {
	s.Cluster.Config["log.flush.interval.messages"], s.Disk.Writeback = "1", 0
}

func (d dice) retryForLong(s *spec.Scenario, session time.Duration) {
	d.spareAReplica(s, session)
	s.Producers[0].Config["delivery.timeout.ms"] = "20000"
}

func (d dice) electUncleanly(s *spec.Scenario, _ time.Duration) {
	s.Cluster.Config["unclean.leader.election.enable"], s.Cluster.Config["min.insync.replicas"] = "true", "1"
	s.Cluster.Controllers, s.Topics[0].Replication = max(s.Cluster.Controllers, 1), 2
}

func (d dice) rollOften(s *spec.Scenario, session time.Duration) {
	d.spareAReplica(s, session)
	s.Topics[0].Config["segment.ms"] = oneOf(d, "100", "300")
}

// transactOften has short transactions that span partitions, and one coordinator for them all.
func (d dice) transactOften(s *spec.Scenario, _ time.Duration) {
	s.Cluster.Config["transaction.state.log.num.partitions"], s.Topics[0].Partitions = "1", oneOf(d, 1, 2, 3)
	if s.Cluster.Config["min.insync.replicas"] == "3" {
		s.Cluster.Config["min.insync.replicas"] = "2"
	}
	if p := &s.Producers[0]; p.Transaction != nil {
		p.Keys, p.Transaction.Records = 8, oneOf(d, 1, 2, 3)
	}
}

func (d dice) timeOutSoon(s *spec.Scenario, session time.Duration) {
	s.Cluster.Config["transaction.version"], s.Topics[0].Partitions = oneOf(d, "1", "2"), oneOf(d, 1, 2, 3)
	if p := &s.Producers[0]; p.Transaction != nil {
		p.Keys, p.Transaction.Records = 8, oneOf(d, 2, 3, 4)
		p.Config["transaction.timeout.ms"], p.Config["delivery.timeout.ms"] = millis(session), "10000"
	}
	for _, p := range s.Pipelines {
		if p.Guarantee == spec.ExactlyOnce {
			p.Config["transaction.timeout.ms"] = millis(session)
		}
	}
}

// shareWork has partitions change hands in a rebalance.
func (d dice) shareWork(s *spec.Scenario, _ time.Duration) {
	s.Topics[0].Partitions, s.Producers[0].Keys = d.between(2, 3), 8
}

// outlastRequests keeps a member in its group though a request of its own times out.
func (d dice) outlastRequests(s *spec.Scenario, session time.Duration) {
	d.shareWork(s, session)
	for _, c := range spec.Readers(*s) {
		c.Config["request.timeout.ms"] = millis(max(session*3/4, 600*time.Millisecond))
	}
}
