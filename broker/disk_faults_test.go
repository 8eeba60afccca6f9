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
	"github.com/brokerlab/brokerlab/broker/internal/rig"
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
func startFragile(l *rig.Cluster, id int32) *fragileHost {
	l.T.Helper()
	config, err := broker.ParseConfig(rig.Pairs([]string{
		fmt.Sprintf("node.id=%d", id), "process.roles=broker", "log.dirs=/data", "listeners=PLAINTEXT://" + rig.Name(id) + ":9092",
		"controller.listener.names=CONTROLLER", "controller.quorum.voters=100@node-100:9093",
	}))
	if err != nil {
		l.T.Fatal(err)
	}
	fragile := &fragileHost{}
	l.Machine(id).Start(host.Process{
		Boot: func(h host.Host) {
			fragile.Host = h
			broker.Start(fragile, config)
		},
		Events: l.Observe,
		Exited: func(err error) { fragile.exit = err },
	})
	l.Await("the fragile broker serves", func() bool { return l.Ready[id] })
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
		{"on the leader with acks=all", []int32{fragileID, 1}, rig.AcksAll},
		{"on a follower that min.insync.replicas needs", []int32{1, fragileID}, rig.AcksAll},
	}
	for _, c := range cases {
		for _, fault := range []error{host.ErrDiskFull, errSyncFailed} {
			t.Run(fault.Error()+" "+c.name, func(t *testing.T) {
				l := rig.Start(t, 1)
				fragile := startFragile(l, fragileID)
				config := []string{"min.insync.replicas=2"}
				fullDisk := errors.Is(fault, host.ErrDiskFull)
				if !fullDisk {
					config = append(config, "flush.messages=1")
				}
				l.CreateTopic([][]int32{c.replicas}, config...)
				l.Produce(c.replicas[0], c.acks, nil, "kept")

				l.Machine(fragileID).SetDiskFull(fullDisk)
				fragile.syncsFail = !fullDisk
				sent := rig.SendOn[*kmsg.ProduceResponse](l, l.Dial(c.replicas[0]), rig.ProduceRequest(c.acks, 0, l.Records(batch.NoProducer, "refused")))
				l.Await("the request ends", func() bool { return sent.Came })
				if sent.Err == nil && sent.Response.Topics[0].Partitions[0].ErrorCode == 0 {
					t.Fatal("the write was acknowledged")
				}
				if !errors.Is(fragile.exit, fault) {
					t.Fatalf("the broker ended with %v", fragile.exit)
				}

				l.Machine(fragileID).SetDiskFull(false)
				l.Start(fragileID)
				l.Await("every replica is in sync", func() bool {
					return l.State[rig.Partition0].Leader != event.NoLeader && len(l.State[rig.Partition0].ISR) == len(c.replicas)
				})
				l.World.RunFor(2 * time.Second)
				rig.RequireEqual(t, rig.ValuesOf(t, l.Fetch(l.State[rig.Partition0].Leader, rig.FetchRequest(0, 0)).RecordBatches)[0], "kept")
			})
		}
	}
}

func TestFlippedByteReachesNoFollowerAndFailsAReadersCheck(t *testing.T) {
	const checksumAt = 17
	l := rig.Start(t, 2, "replica.fetch.backoff.ms=50")
	l.CreateTopic([][]int32{{1, 2}})
	l.Produce(1, rig.AcksAll, nil, "sound")
	l.Stop(2)
	records := l.Records(batch.NoProducer, "damaged")
	rig.RequireCode(t, l.ProduceBatch(1, rig.AcksAll, records).ErrorCode, nil)
	segmentOf := func(id int32) []byte {
		data, err := host.ReadFile(l.Machine(id).Disk(), firstSegment)
		rig.RequireEqual(t, err, nil)
		return data
	}
	sound := segmentOf(2)
	flip := func(at int) { rig.RequireEqual(t, l.Machine(1).FlipByte(firstSegment, int64(len(sound)+at)), nil) }

	flip(checksumAt)
	l.Start(2)
	for at := checksumAt; at < len(records); at++ {
		l.World.RunFor(200 * time.Millisecond)
		rig.RequireEqual(t, string(segmentOf(2)), string(sound))
		b, _, err := batch.Next(l.Fetch(1, rig.FetchRequest(1, 0)).RecordBatches)
		if err == nil && b.CheckCRC() == nil {
			t.Fatalf("a reader accepts the batch with byte %d flipped", at)
		}
		if flip(at); at+1 < len(records) {
			flip(at + 1)
		}
	}
	rig.RequireEqual(t, slices.ContainsFunc(l.Events, func(e event.Event) bool {
		return strings.Contains(e.String(), "cannot copy t/0 from broker 1 past offset 1")
	}), true)

	// With the last flip undone the follower, which never stopped asking, takes the batch.
	l.AwaitState(1, 1, 2)
	rig.RequireEqual(t, string(segmentOf(2)), string(segmentOf(1)))
}
