// Package differential is for tests only: it finds where brokerlab answers otherwise than Apache Kafka.
//
// A seed gives a Sequence of steps. A step is a kind, such as "produce", and a seed of its own, from which it makes a
// request out of what the broker has said so far: ids, epochs and offsets. So any steps can be left out, which is how a
// difference is shrunk. Playing a sequence gives a Transcript, in which nothing is left that depends on the broker's
// clock, its random ids or its other clients. Two brokers that behave alike give the same transcript.
//
// docs/internals/differential.md has the method, and all that is not compared.
package differential

import (
	"math/rand/v2"
	"slices"
)

// Sequence is what one client does.
type Sequence struct {
	Seed  uint64
	steps []step
	// compresses allows codecs. Their output differs in size between Go and Java, so it rules out limits that fall among batches.
	compresses bool
	// protocols are the versions of the transaction protocol (KIP-890) that its producers speak.
	protocols []int
}

type step struct {
	play action
	seed uint64
}

type action func(*player)

func times(n int, actions ...action) []action { return slices.Repeat(actions, n) }

var (
	reading = slices.Concat(times(3, (*player).fetch, (*player).listOffsets),
		times(1, (*player).fetchInSession, (*player).offsetForLeaderEpoch, (*player).deleteRecords))
	reshaping = times(1, (*player).createTopics, (*player).deleteTopics, (*player).recreateTopic, (*player).createPartitions, (*player).alterTopic)
	writing   = times(10, (*player).produce)
	retrying  = slices.Concat(times(10, (*player).produceIdempotently), times(2, (*player).initIdempotent, (*player).describeProducers))
	// transacting is mostly whole steps of a sound producer, so that the odd requests meet every state.
	transacting = slices.Concat(times(8, (*player).writeInTransaction), times(5, (*player).endTxn), times(2, (*player).produceTransactionally,
		(*player).initTransactional, (*player).addPartitions, (*player).describeTransactions, (*player).fetch),
		times(1, (*player).describeProducers, (*player).listTransactions))
	committing = slices.Concat(times(3, (*player).offsetCommit, (*player).offsetFetch),
		times(1, (*player).offsetDelete, (*player).deleteGroups, (*player).listGroups, (*player).describeGroups))
	committingInTransactions = slices.Concat(times(6, (*player).txnOffsetCommit), times(3, (*player).offsetFetch), times(1, (*player).addOffsets))
	rebalancing              = slices.Concat(times(9, (*player).joinGroup), times(5, (*player).syncGroup),
		times(2, (*player).heartbeat, (*player).leaveGroup, (*player).describeGroups))
	reconciling   = slices.Concat(times(16, (*player).consumerHeartbeat), times(4, (*player).consumerDescribe))
	administering = slices.Concat(times(2, (*player).createTopics, (*player).metadata, (*player).describeConfigs, (*player).incrementalAlterConfigs),
		times(1, (*player).alterConfigs, (*player).describeTopicPartitions, (*player).findCoordinator, (*player).electLeaders, (*player).reassign))
	compacting = times(2, (*player).compact)
)

// themes are the bags from which a sequence draws its steps.
var themes = [][]action{
	slices.Concat(writing, reading),
	slices.Concat(writing, writing, reading, reading, reshaping),
	slices.Concat(writing, retrying, reading, compacting),
	slices.Concat(retrying, retrying, reading, times(1, (*player).recreateTopic)),
	slices.Concat(transacting, reading),
	slices.Concat(transacting, writing, reading, compacting, times(1, (*player).recreateTopic)),
	slices.Concat(transacting, committingInTransactions, committing),
	slices.Concat(committing, committing, reshaping),
	slices.Concat(rebalancing, rebalancing, committing),
	slices.Concat(reconciling, reconciling, committing, reshaping),
	slices.Concat(rebalancing, reconciling, committing, committingInTransactions, times(2, (*player).endTxn)),
	slices.Concat(administering, reshaping),
}

// Generate gives the same sequence for a seed every time.
func Generate(seed uint64) Sequence {
	random := rand.New(rand.NewPCG(seed, 0))
	s := Sequence{Seed: seed, compresses: random.IntN(2) == 0, protocols: [][]int{{1}, {1}, {2}, {2}, {1, 2}}[random.IntN(5)]}
	s.steps = []step{{(*player).createFirstTopic, random.Uint64()}}
	theme := themes[seed%uint64(len(themes))]
	for range 20 + random.IntN(30) {
		s.steps = append(s.steps, step{theme[random.IntN(len(theme))], random.Uint64()})
	}
	return s
}

// Shrink leaves out as many steps as it can while the sequence still fails.
func (s Sequence) Shrink(fails func(Sequence) bool) Sequence {
	for size := len(s.steps) / 2; size > 0; size /= 2 {
		for end := len(s.steps); end > 0; end -= size {
			shorter := s
			if shorter.steps = slices.Concat(s.steps[:max(0, end-size)], s.steps[end:]); fails(shorter) {
				s = shorter
			}
		}
	}
	return s
}
