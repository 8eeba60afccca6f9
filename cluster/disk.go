package cluster

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

func (c *Cluster) fillDisk(f *firing) error {
	for _, n := range f.nodes {
		n.diskFulls++
		n.machine.SetDiskFull(true)
		f.onUndo(func() {
			n.diskFulls--
			n.machine.SetDiskFull(n.diskFulls > 0)
		})
	}
	return nil
}

func (c *Cluster) slowDisk(f *firing) error {
	for _, n := range f.nodes {
		n.addDiskDelay(f.Fault.By)
		f.onUndo(func() { n.addDiskDelay(-f.Fault.By) })
	}
	return nil
}

func (n *node) addDiskDelay(d time.Duration) {
	n.diskDelay += d
	n.machine.SetDiskDelay(n.diskDelay)
}

// wipe kills its nodes and empties their disks. A Program's folder is one that the lab made for the run. Any other may
// be the user's, and is checked first.
func (c *Cluster) wipe(f *firing) error {
	for _, n := range f.nodes {
		if n.program == nil && !c.can.Simulated {
			if err := broker.CheckOwnership(n.machine.Disk(), n.place.DataDir); err != nil {
				return fmt.Errorf("wipe %s: %w", n.Name, err)
			}
		}
	}
	c.holdDown(f, (*node).kill)
	for _, n := range f.nodes {
		n.auditor = nil
		if err := broker.Wipe(n.machine.Disk(), n.place.DataDir); err != nil {
			return fmt.Errorf("wipe %s: %w", n.Name, err)
		}
	}
	return nil
}

var segmentName = regexp.MustCompile(`^[0-9]{20}\.log$`)

// segment is a file of a partition's log, which holds its records.
type segment struct {
	partition event.TopicPartition
	path      string
	sizeBytes int64
}

// corrupt flips one byte of one partition's log, on each of its nodes that holds that partition. If a selector names
// a partition it is that one, and otherwise any.
func (c *Cluster) corrupt(f *firing) error {
	var chosen event.TopicPartition
	for _, s := range f.Who {
		if chosen.Topic == "" {
			chosen = c.partitionOf(s)
		}
	}
	random := c.director.Rand()
	var damaged, details []string
	var firstHit []int64
	for _, n := range f.nodes {
		segments, err := n.segments()
		if err != nil {
			return fmt.Errorf("corrupt %s: %w", n.Name, err)
		}
		segments = filter(segments, func(s segment) bool { return s.sizeBytes > 0 && (chosen.Topic == "" || s.partition == chosen) })
		if len(segments) == 0 {
			continue
		}
		victim := segments[random.IntN(len(segments))]
		offset := random.Int64N(victim.sizeBytes)
		hit, start, err := n.batchAt(victim, offset)
		if err = cmp.Or(err, n.machine.FlipByte(victim.path, offset)); err != nil {
			return fmt.Errorf("corrupt %s: %w", n.Name, err)
		}
		chosen, damaged = victim.partition, append(damaged, n.Name)
		if firstHit = append(firstHit, hit); batch.IsInLeaderEpoch(offset - start) {
			f.record.InEpoch = append(f.record.InEpoch, n.ID)
		}
		details = append(details, fmt.Sprintf("byte %d of %s", offset, path.Base(victim.path)))
	}
	if len(damaged) == 0 {
		return fmt.Errorf("%w: no records are stored on %s", ErrNobody, strings.Join(f.record.Nodes, ", "))
	}
	f.record.Nodes, f.record.Topic, f.record.Partition = damaged, chosen.Topic, chosen.Partition
	f.record.Offset = slices.Min(firstHit)
	c.invariants.damage.Corrupted[chosen] = true
	f.record.Text += fmt.Sprintf(": %s in %s", strings.Join(details, " and "), chosen.Name())
	return nil
}

// batchAt is the offset and the position that follow the last sound batch which lies wholly before a byte of a segment.
func (n *node) batchAt(s segment, position int64) (offset, start int64, err error) {
	offset, _ = strconv.ParseInt(strings.TrimSuffix(path.Base(s.path), ".log"), 10, 64) // segmentName has matched.
	file, err := n.machine.Disk().Open(s.path)
	if err != nil {
		return 0, 0, err
	}
	defer file.Close()
	header := make(batch.Batch, batch.HeaderBytes)
	for at := int64(0); ; at += int64(header.Size()) {
		read, _ := file.ReadAt(header, at)
		if read < len(header) || header.BaseOffset() != offset || header.Size() < len(header) || at+int64(header.Size()) > position {
			return offset, at, nil
		}
		offset = header.LastOffset() + 1
	}
}

func (n *node) segments() ([]segment, error) {
	disk := n.machine.Disk()
	folders, err := disk.List(n.place.DataDir)
	if err != nil {
		return nil, err
	}
	var segments []segment
	for _, folder := range folders {
		dash := strings.LastIndexByte(folder.Name, '-')
		index, err := strconv.ParseInt(folder.Name[dash+1:], 10, 32)
		if !folder.IsDir || folder.Name == broker.QuorumFolder || dash < 0 || err != nil {
			continue
		}
		partition := event.TopicPartition{Topic: folder.Name[:dash], Partition: int32(index)}
		files, err := disk.List(path.Join(n.place.DataDir, folder.Name))
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if segmentName.MatchString(file.Name) {
				segments = append(segments, segment{partition, path.Join(n.place.DataDir, folder.Name, file.Name), file.Size})
			}
		}
	}
	return segments, nil
}
