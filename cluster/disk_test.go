package cluster

import (
	"encoding/binary"
	"hash/crc32"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/host"
)

const firstSegment = "/data/orders-0/00000000000000000000.log"

func (r *rig) segmentOn(machine string) []byte {
	data, err := host.ReadFile(r.world.Machine(machine).Disk(), firstSegment)
	r.must(err)
	return data
}

func TestAFullDiskHaltsABrokerUntilThereIsRoom(t *testing.T) {
	r := newRigWithOrders(t, 1)
	first, second := r.inject(do("disk-full", "broker-1")), r.inject(do("disk-full", "broker-1"))
	if _, err := r.produce("broker-1"); err == nil {
		t.Fatal("a full disk took a record")
	}
	first()
	r.world.RunFor(time.Minute)
	same(t, r.exits(), "broker-1#1 halted")
	equal(t, r.Running("broker-1"), false)
	second()
	r.awaitOrders(2, 3)
}

func TestASlowFollowerSlowsAcknowledgements(t *testing.T) {
	r := newRigWithOrders(t, 1)
	slow := func() bool {
		start := r.world.Now()
		_, err := r.produce("broker-1")
		r.must(err)
		return r.world.Now()-start >= 200*time.Millisecond
	}
	undo := r.inject(Fault{Verb: "disk-slow", Who: []string{"follower(orders/0)"}, By: 200 * time.Millisecond})
	equal(t, slow(), true)
	undo()
	r.world.RunFor(time.Second)
	equal(t, slow(), false)
}

func TestWipeSparesOnlyTheQuorumsFolder(t *testing.T) {
	r := newRigWithOrders(t, 0)
	r.inject(do("wipe", "broker-2"))
	r.inject(do("power-loss", "broker-2"))
	left, err := r.world.Machine("broker-2").Disk().List("/data")
	r.must(err)
	equal(t, len(left), 1)
	equal(t, left[0].Name, broker.QuorumFolder)
	r.expectNobody(do("corrupt", "broker-2"))
}

func TestCorruptFlipsOneByteOfAPartition(t *testing.T) {
	r := newRigWithOrders(t, 0)
	r.inject(do("corrupt", "broker-2"))
	equal(t, r.lastFault().Topic, "orders")
	sound, damaged, differing := r.segmentOn("broker-1"), r.segmentOn("broker-2"), 0
	for i := range sound {
		if sound[i] != damaged[i] {
			differing++
		}
	}
	equal(t, differing, 1)
	r.on(DirectorName, r.HealAll)
	equal(t, len(r.faults()), 1)
}

func TestReplicasThatDisagreeBreakAnInvariantOnce(t *testing.T) {
	const checksumAt, checksummedFrom = 17, 21
	r := newRigWithOrders(t, 0)
	r.world.RunFor(time.Second)
	undo := r.inject(do("pause", "app-2"))

	forged := r.segmentOn("broker-2")
	forged[len(forged)-2]++
	binary.BigEndian.PutUint32(forged[checksumAt:], crc32.Checksum(forged[checksummedFrom:], crc32.MakeTable(crc32.Castagnoli)))
	file, err := r.world.Machine("broker-2").Disk().Open(firstSegment)
	r.must(err)
	r.must(file.Truncate(0))
	r.must(file.Append(forged))

	undo()
	equal(t, len(r.broken), 1)
	r.on(DirectorName, r.CheckAgreement)
	same(t, r.broken, "brokers 1 and 2 hold different batches at offset 0 of orders/0, below the high watermark")
	r.broken = nil
}
