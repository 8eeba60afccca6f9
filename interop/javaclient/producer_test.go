//go:build javaclient

package javaclient

import (
	"syscall"
	"testing"
)

// outcome is what became of the records of both sides' producers.
type outcome struct{ lost, repeated, copies, givenUp, gapSeconds figures }

// produceThrough runs a producer of each side on twin topics, and injects one fault that both meet.
// The fault returns its undoing, which comes once the producers have stopped.
func produceThrough(t *testing.T, k *kafka, topic string, replicas []int32, config map[string]string, fault func() (undo func())) (o outcome) {
	var producers [len(sides)]client
	for i, side := range sides {
		k.createTopic(t, topic+side.name, replicas)
		producers[i] = side.produce(t, k, topic+side.name, config)
	}
	awaitMore := func(records int) {
		for _, p := range producers {
			want := len(p.saw(acknowledged)) + records
			await(t, "acknowledgements", func() bool { return len(p.saw(acknowledged)) >= want })
		}
	}
	awaitMore(3 * rate)
	// A JVM that starts slowly has a backlog, which the fault would add to its figures.
	await(t, "both to keep pace", func() bool { return producers[0].keepsPace() && producers[1].keepsPace() })
	for i, p := range producers {
		o.givenUp[i] -= float64(len(p.saw(givenUp)))
	}
	undo := fault()
	// Enough to outlast the fault, since the backlog counts too.
	awaitMore(15 * rate)
	for _, p := range producers {
		p.stop()
	}
	undo()
	for i, p := range producers {
		stored := map[string]int{}
		for _, value := range k.values(t, topic+sides[i].name) {
			if stored[value]++; stored[value] > 1 {
				o.copies[i]++
			}
			if stored[value] == 2 {
				o.repeated[i]++
			}
		}
		acks := p.saw(acknowledged)
		for j, ack := range acks {
			if stored[ack.Value] == 0 {
				o.lost[i]++
			}
			o.gapSeconds[i] = max(o.gapSeconds[i], float64(ack.UnixMilli-acks[max(j-1, 0)].UnixMilli)/1000)
		}
		o.givenUp[i] += float64(len(p.saw(givenUp)))
	}
	return o
}

// A write waits for the frozen follower until that is fenced. Meanwhile it times out, and each retry is appended.
func frozenFollower(t *testing.T, k *kafka) {
	config := map[string]string{"acks": "all", "enable.idempotence": "false", "request.timeout.ms": "2000"}
	o := produceThrough(t, k, "frozen-", []int32{1, 2, 3}, config, func() func() {
		k.nodes[2].Signal(syscall.SIGSTOP)
		return func() { k.nodes[2].Signal(syscall.SIGCONT) }
	})
	o.lost.agree(t, "lost", 0)
	o.givenUp.agree(t, "given up", 0)
	o.repeated.agree(t, "records stored twice or more", 3)
	o.repeated.happened(t, "records stored twice or more")
	// One may fit in a round of retries more than the other: five requests, and one timeout.
	o.copies.agree(t, "extra copies", 7)
	o.gapSeconds.agree(t, "longest gap, s", 2.5)
}

// The partition has no leader until the dead one is fenced, which is longer than records may wait.
func killedLeader(t *testing.T, k *kafka) {
	config := map[string]string{"acks": "all", "request.timeout.ms": "2000", "delivery.timeout.ms": "4000", "batch.size": "256"}
	o := produceThrough(t, k, "killed-", []int32{2, 1, 3}, config, func() func() {
		k.nodes[1].Kill()
		return func() {}
	})
	o.lost.agree(t, "lost", 0)
	o.copies.agree(t, "extra copies", 0)
	o.givenUp.agree(t, "given up", 1.5*rate)
	o.givenUp.happened(t, "given up")
	// Each asks for metadata about once a second by then.
	o.gapSeconds.agree(t, "longest gap, s", 1.5)
}
