package broker_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
)

const firstSegment = "/data/t-0/00000000000000000000.log"

var errSyncFailed = errors.New("input/output error")

// fragileHost is a broker's host whose segments can be made to fail their syncs.
type fragileHost struct {
	host.Host
	syncsFail bool
	exit      error
}

type fragileDisk struct {
	host.Disk
	owner *fragileHost
}

type fragileFile struct {
	host.File
	owner *fragileHost
}

func (h *fragileHost) Disk() host.Disk { return fragileDisk{h.Host.Disk(), h} }

func (d fragileDisk) Create(path string) (host.File, error) {
	file, err := d.Disk.Create(path)
	if path == firstSegment && err == nil {
		file = fragileFile{file, d.owner}
	}
	return file, err
}

func (f fragileFile) Sync() error {
	if f.owner.syncsFail {
		return errSyncFailed
	}
	return f.File.Sync()
}

// startFragile boots a broker whose halt is not the test's failure.
func (l *lab) startFragile(id int32) *fragileHost {
	l.t.Helper()
	config, err := broker.ParseConfig(pairs([]string{
		fmt.Sprintf("node.id=%d", id), "process.roles=broker", "log.dirs=/data", "listeners=PLAINTEXT://" + name(id) + ":9092",
		"controller.listener.names=CONTROLLER", "controller.quorum.voters=100@node-100:9093",
	}))
	if err != nil {
		l.t.Fatal(err)
	}
	fragile := &fragileHost{}
	l.machine(id).Start(host.Process{
		Boot: func(h host.Host) {
			fragile.Host = h
			broker.Start(fragile, config)
		},
		Events: l.observe,
		Exited: func(err error) { fragile.exit = err },
	})
	l.await("the fragile broker serves", func() bool { return l.ready[id] })
	return fragile
}

func TestWriteThatTheDiskFailedIsNeverAcknowledged(t *testing.T) {
	const fragileID = 2
	cases := []struct {
		name     string
		replicas []int32
		acks     int16
	}{
		{"on the leader with acks=1", []int32{fragileID}, 1},
		{"on the leader with acks=all", []int32{fragileID, 1}, all},
		{"on a follower that min.insync.replicas needs", []int32{1, fragileID}, all},
	}
	for _, c := range cases {
		for _, fault := range []error{host.ErrDiskFull, errSyncFailed} {
			t.Run(fault.Error()+" "+c.name, func(t *testing.T) {
				l := newLab(t, 1)
				fragile := l.startFragile(fragileID)
				config := []string{"min.insync.replicas=2"}
				fullDisk := errors.Is(fault, host.ErrDiskFull)
				if !fullDisk {
					config = append(config, "flush.messages=1")
				}
				l.createTopic([][]int32{c.replicas}, config...)
				l.produce(c.replicas[0], c.acks, nil, "kept")

				l.machine(fragileID).SetDiskFull(fullDisk)
				fragile.syncsFail = !fullDisk
				sent := sendOn[*kmsg.ProduceResponse](l, l.dial(c.replicas[0]), produceRequest(c.acks, 0, l.records(batch.NoProducer, "refused")))
				l.await("the request ends", func() bool { return sent.came })
				if sent.err == nil && sent.response.Topics[0].Partitions[0].ErrorCode == 0 {
					t.Fatal("the write was acknowledged")
				}
				if !errors.Is(fragile.exit, fault) {
					t.Fatalf("the broker ended with %v", fragile.exit)
				}

				l.machine(fragileID).SetDiskFull(false)
				l.start(fragileID)
				l.await("every replica is in sync", func() bool {
					return l.state[partition0].Leader != event.NoLeader && len(l.state[partition0].ISR) == len(c.replicas)
				})
				l.world.RunFor(2 * time.Second)
				requireEqual(t, valuesOf(t, l.fetch(l.state[partition0].Leader, fetchRequest(0, 0)).RecordBatches)[0], "kept")
			})
		}
	}
}

func TestFlippedByteReachesNoFollowerAndFailsAReadersCheck(t *testing.T) {
	const checksumAt = 17
	l := newLab(t, 2, "replica.fetch.backoff.ms=50")
	l.createTopic([][]int32{{1, 2}})
	l.produce(1, all, nil, "sound")
	l.stop(2)
	records := l.records(batch.NoProducer, "damaged")
	requireCode(t, l.produceBatch(1, all, records).ErrorCode, nil)
	segmentOf := func(id int32) []byte {
		data, err := host.ReadFile(l.machine(id).Disk(), firstSegment)
		requireEqual(t, err, nil)
		return data
	}
	sound := segmentOf(2)
	flip := func(at int) { requireEqual(t, l.machine(1).FlipByte(firstSegment, int64(len(sound)+at)), nil) }

	flip(checksumAt)
	l.start(2)
	for at := checksumAt; at < len(records); at++ {
		l.world.RunFor(200 * time.Millisecond)
		requireEqual(t, string(segmentOf(2)), string(sound))
		b, _, err := batch.Next(l.fetch(1, fetchRequest(1, 0)).RecordBatches)
		if err == nil && b.CheckCRC() == nil {
			t.Fatalf("a reader accepts the batch with byte %d flipped", at)
		}
		if flip(at); at+1 < len(records) {
			flip(at + 1)
		}
	}
	requireEqual(t, slices.ContainsFunc(l.events, func(e event.Event) bool {
		return strings.Contains(e.String(), "cannot copy t/0 from broker 1 past offset 1")
	}), true)

	// With the last flip undone the follower, which never stopped asking, takes the batch.
	l.awaitState(1, 1, 2)
	requireEqual(t, string(segmentOf(2)), string(segmentOf(1)))
}
