package replica

import (
	"bytes"
	"fmt"

	"github.com/brokerlab/brokerlab/broker/internal/log"
	"github.com/brokerlab/brokerlab/net/batch"
)

// Agreement compares each follower that has matched its log in some epoch with the leader of that epoch, below both
// their high watermarks. It stops at a damaged batch, which is the disk's doing and not replication's.
func Agreement(managers []*Manager) error {
	byID := map[int32]*Manager{}
	for _, m := range managers {
		byID[m.broker.ID] = m
	}
	for _, m := range managers {
		for _, p := range m.Partitions() {
			if !p.matchesLeader() || byID[p.leader] == nil {
				continue
			}
			leader := byID[p.leader].partitions[p.name]
			if leader == nil || leader.CheckLeader(p.leaderEpoch) != nil || leader.id() != p.id() {
				continue
			}
			offset, differ := p.firstDifferenceFrom(leader)
			if differ {
				return fmt.Errorf("brokers %d and %d hold different batches at offset %d of %s, below the high watermark",
					p.leader, m.broker.ID, offset, p.name.Name())
			}
		}
	}
	return nil
}

func (p *Partition) firstDifferenceFrom(leader *Partition) (offset int64, differ bool) {
	if p.config.log.Compact {
		return firstCompactedDifference(leader.log, p.log, p.leaderEpoch)
	}
	return firstDifference(leader.log, p.log)
}

func firstDifference(a, b *log.Log) (offset int64, differ bool) {
	from, limit := max(a.StartOffset(), b.StartOffset()), min(a.HighWatermark(), b.HighWatermark())
	left, right := batchReader{log: a, offset: from, limit: limit}, batchReader{log: b, offset: from, limit: limit}
	for {
		// Damage can also hit the offset and the epoch, which no checksum covers. This log has no gaps otherwise.
		due := left.offset
		x, y := left.next(), right.next()
		if x == nil || y == nil || x.BaseOffset() > due || y.BaseOffset() > due {
			return 0, false
		}
		if !bytes.Equal(x[checksummedFrom:], y[checksummedFrom:]) {
			return x.BaseOffset(), true
		}
	}
}

const (
	checksummedFrom    = 17
	agreementReadBytes = 1 << 20
)

type batchReader struct {
	log           *log.Log
	offset, limit int64
	unread        []byte
}

// next returns nil at the limit and at damage.
func (r *batchReader) next() batch.Batch {
	if !batch.HasNext(r.unread) {
		stretch, err := r.log.Read(r.offset, r.limit, agreementReadBytes, true)
		if err != nil {
			return nil
		}
		if r.unread, err = stretch.Read(); err != nil {
			return nil
		}
	}
	b, rest, err := batch.Next(r.unread)
	if err != nil || b.CheckCRC() != nil || b.LastOffset() < r.offset {
		return nil
	}
	r.unread, r.offset = rest, b.LastOffset()+1
	return b
}
