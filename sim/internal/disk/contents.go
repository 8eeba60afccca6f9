package disk

import (
	"math/rand/v2"
	"slices"
	"time"
)

// contents is a file's bytes, and how many of them are durable.
type contents struct {
	data        []byte
	syncedBytes int
	dirty       bool
	dirtySince  time.Duration
	// uncut is what the disk holds while a truncation has yet to reach it.
	uncut []byte
	cuts  int
}

// writeBack does what the kernel would have done by now: it writes a whole file once its oldest change is old enough.
// It is called before each change and at a power loss, so writeback needs no timer.
func (c *contents) writeBack(now, after time.Duration) {
	if c.dirty && now-c.dirtySince >= after {
		c.sync(len(c.data))
	}
}

func (c *contents) touch(now, writebackAfter time.Duration) {
	c.writeBack(now, writebackAfter)
	if !c.dirty {
		c.dirty, c.dirtySince = true, now
	}
}

func (c *contents) sync(sizeBytes int) {
	c.syncedBytes, c.uncut = max(c.syncedBytes, sizeBytes), nil
	c.dirty = c.syncedBytes < len(c.data)
}

func (c *contents) add(p []byte) {
	if cap(c.data)-len(c.data) < len(p) {
		// Left to itself, append grows a large slice by a quarter, and so copies a log five times over.
		c.data = slices.Grow(c.data, max(len(p), len(c.data)))
	}
	c.data = append(c.data, p...)
}

func (c *contents) resize(sizeBytes int) {
	if sizeBytes >= len(c.data) {
		c.add(make([]byte, sizeBytes-len(c.data)))
		return
	}
	if sizeBytes < c.syncedBytes && c.uncut == nil {
		c.uncut = c.data[:c.syncedBytes]
	}
	c.data = c.data[:sizeBytes:sizeBytes] // the next append copies, and so leaves uncut alone
	c.syncedBytes = min(c.syncedBytes, sizeBytes)
	c.cuts++
}

func (c *contents) flip(offset int) {
	flipped := ^c.data[offset]
	c.data[offset] = flipped
	if offset < c.syncedBytes && offset < len(c.uncut) {
		c.uncut[offset] = flipped
	}
}

// tear leaves what a power loss would.
func (c *contents) tear(random *rand.Rand) {
	if !c.dirty {
		return
	}
	between := func(low, high int) int { return low + random.IntN(high-low+1) }
	if c.uncut != nil && random.IntN(2) == 0 {
		c.data = c.uncut
	} else {
		end := between(c.syncedBytes, len(c.data))
		switch random.IntN(4) {
		case 0: // nothing more reached the disk
			end = c.syncedBytes
		case 1: // the length reached it ahead of the data
			clear(c.data[between(c.syncedBytes, end):end])
		case 2: // a later page reached it ahead of an earlier one
			hole := between(c.syncedBytes, end)
			clear(c.data[hole:between(hole, end)])
		default: // the writes were cut short
		}
		c.data = c.data[:end]
	}
	c.sync(len(c.data))
}
