package log

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// checkpoint is a file of the store with one offset for each log, unless that offset is negative.
type checkpoint struct {
	store    *Store
	name     string
	offsetOf func(*Log) int64

	// stale means that an offset may differ from the last that was handed to the disk.
	stale   bool
	writing bool
	// again means that a save was asked for during a write. Each that waits has a request or a log behind it.
	again   bool
	waiting []func()
	written []byte
}

// load reads the offsets. A damaged file counts as empty, which is always safe. It blocks.
func (c *checkpoint) load() (map[event.TopicPartition]int64, error) {
	data, err := c.store.dir.read(c.name)
	c.written = data
	offsets := map[event.TopicPartition]int64{}
	cells, ok := parseTable(data, 3)
	for ; ok && len(cells) > 0; cells = cells[3:] {
		partition, partitionErr := strconv.ParseInt(cells[1], 10, 32)
		offset, offsetErr := strconv.ParseInt(cells[2], 10, 64)
		if partitionErr == nil && offsetErr == nil {
			offsets[event.TopicPartition{Topic: cells[0], Partition: int32(partition)}] = offset
		}
	}
	return offsets, err
}

// save brings the file up to date, and then calls done, which may be nil. It does nothing while the store loads.
func (c *checkpoint) save(done func()) {
	if done != nil {
		c.waiting = append(c.waiting, done)
	}
	if c.again = true; c.writing || c.store.loading {
		return
	}
	waiting, data := c.waiting, c.written
	if c.stale {
		data = c.format()
	}
	c.waiting, c.stale, c.again = nil, false, false
	finish := func() {
		c.writing = false
		for _, fn := range waiting {
			fn()
		}
		if c.again {
			c.save(nil)
		}
	}
	if bytes.Equal(data, c.written) {
		finish()
		return
	}
	dir := c.store.dir
	c.writing, c.written = true, data
	c.store.background(func() error { return host.ReplaceFile(dir.disk, dir.join(c.name), data) }, finish)
}

func (c *checkpoint) format() []byte {
	logs := slices.DeleteFunc(c.store.Logs(), func(l *Log) bool { return c.offsetOf(l) < 0 })
	data := fmt.Appendf(nil, "0\n%d\n", len(logs))
	for _, l := range logs {
		data = append(append(data, l.name.Topic...), ' ')
		data = append(strconv.AppendInt(data, int64(l.name.Partition), 10), ' ')
		data = append(strconv.AppendInt(data, c.offsetOf(l), 10), '\n')
	}
	return data
}
