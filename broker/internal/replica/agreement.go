package replica

import (
	"bytes"
	"fmt"
	"slices"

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
	from, limit := max(p.log.StartOffset(), leader.log.StartOffset()), min(p.log.HighWatermark(), leader.log.HighWatermark())
	left, right := batchReader{log: leader.log, offset: from, limit: limit}, batchReader{log: p.log, offset: from, limit: limit}
	for left.offset < limit {
		// Damage can also hit the offset and the epoch, which no checksum covers. Only compaction leaves gaps otherwise.
		due := left.offset
		x, y := left.next(), right.next()
		switch {
		case p.config.log.Compact && (x == nil || !bytes.Equal(x, y)):
			return firstCompactedDifference(leader.log, p.log, p.leaderEpoch)
		case p.config.log.Compact:
		case x == nil || y == nil || x.BaseOffset() > due || y.BaseOffset() > due:
			return 0, false
		case !bytes.Equal(x[checksummedFrom:], y[checksummedFrom:]):
			return x.BaseOffset(), true
		}
	}
	return 0, false
}

const (
	checksummedFrom    = 17
	agreementReadBytes = 16 << 10
)

type batchReader struct {
	log            *log.Log
	offset, limit  int64
	buffer, unread []byte
}

// next returns nil at the limit and at damage. A batch is valid until the next call.
func (r *batchReader) next() batch.Batch {
	if !batch.HasNext(r.unread) {
		stretch, err := r.log.Read(r.offset, r.limit, agreementReadBytes, true)
		if err != nil || stretch.Length == 0 {
			return nil
		}
		r.buffer = slices.Grow(r.buffer[:0], stretch.Length)[:stretch.Length]
		if read, _ := stretch.File.ReadAt(r.buffer, stretch.Offset); read < stretch.Length {
			return nil
		}
		r.unread = r.buffer
	}
	b, rest, err := batch.Next(r.unread)
	if err != nil || b.CheckCRC() != nil || b.LastOffset() < r.offset {
		return nil
	}
	r.unread, r.offset = rest, b.LastOffset()+1
	return b
}
