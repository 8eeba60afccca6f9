package disk

import (
	"math/rand/v2"
	"time"
)

// contents is a file's bytes, and how many of them are durable.
type contents struct {
	data        pages
	syncedBytes int
	dirty       bool
	dirtySince  time.Duration
	// uncut is what the disk holds while a truncation has yet to reach it.
	uncut *pages
	cuts  int
}

// writeBack does what the kernel would have done by now: it writes a whole file once its oldest change is old enough.
// It is called before each change and at a power loss, so writeback needs no timer.
func (c *contents) writeBack(now, after time.Duration) {
	if c.dirty && now-c.dirtySince >= after {
		c.sync(c.data.size())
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
	c.dirty = c.syncedBytes < c.data.size()
}

func (c *contents) resize(sizeBytes int) {
	if sizeBytes >= c.data.size() {
		c.data.add(make([]byte, sizeBytes-c.data.size()))
		return
	}
	if sizeBytes < c.syncedBytes && c.uncut == nil {
		c.uncut = new(c.data.prefix(c.syncedBytes))
	}
	c.data = c.data.prefix(sizeBytes)
	c.syncedBytes = min(c.syncedBytes, sizeBytes)
	c.cuts++
}

func (c *contents) flip(offset int) {
	flipped := []byte{0}
	c.data.read(flipped, offset)
	flipped[0] ^= 0xff
	c.data.overwrite(offset, flipped)
	if c.uncut != nil && offset < min(c.syncedBytes, c.uncut.size()) {
		c.uncut.overwrite(offset, flipped)
	}
}

// tear leaves what a power loss would.
func (c *contents) tear(random *rand.Rand) {
	if !c.dirty {
		return
	}
	between := func(low, high int) int { return low + random.IntN(high-low+1) }
	zero := func(from, to int) { c.data.overwrite(from, make([]byte, to-from)) }
	if c.uncut != nil && random.IntN(2) == 0 {
		c.data = *c.uncut
	} else {
		end := between(c.syncedBytes, c.data.size())
		switch random.IntN(4) {
		case 0: // nothing more reached the disk
			end = c.syncedBytes
		case 1: // the length reached it ahead of the data
			zero(between(c.syncedBytes, end), end)
		case 2: // a later page reached it ahead of an earlier one
			hole := between(c.syncedBytes, end)
			zero(hole, between(hole, end))
		default: // the writes were cut short
		}
		c.data = c.data.prefix(end)
	}
	c.sync(c.data.size())
}
