package disk

import (
	"iter"
	"time"
)

// lostChangeOdds is one in how many unsynced changes a power loss picks as the first that its folder loses.
const lostChangeOdds = 3

// slot is a name in a folder.
type slot struct {
	folder *inode
	name   string
}

func (s slot) occupant() *inode { return s.folder.entries[s.name] }

// change moves an inode from one slot to another, atomically. A creation has no from, and a removal no to.
type change struct {
	from, to slot
	moved    *inode
	number   uint64
	at       time.Duration
	stored   bool
}

// folders lists those that it changes: one, or two.
func (c *change) folders() iter.Seq[*inode] {
	return func(yield func(*inode) bool) {
		if (c.from.folder == nil || yield(c.from.folder)) && c.to.folder != nil && c.to.folder != c.from.folder {
			yield(c.to.folder)
		}
	}
}

// store makes it durable, after the earlier changes of its folders. So each folder's changes reach the disk in order,
// and a rename between two folders takes along the earlier changes of both.
func (c *change) store() {
	if c.stored {
		return
	}
	for folder := range c.folders() {
		folder.store(c.number - 1)
		folder.unstored = folder.unstored[1:]
	}
	if c.stored = true; c.from.folder != nil {
		delete(c.from.folder.stored, c.from.name)
	}
	if c.to.folder != nil {
		c.to.folder.stored[c.to.name] = c.moved
	}
}

// store makes a folder's changes durable, up to a number.
func (n *inode) store(upTo uint64) {
	for len(n.unstored) > 0 && n.unstored[0].number <= upTo {
		n.unstored[0].store()
	}
}

// move makes a change in the page cache.
func (d *Disk) move(moved *inode, from, to slot) {
	if from.folder != nil {
		delete(from.folder.entries, from.name)
	}
	if to.folder != nil {
		to.folder.entries[to.name] = moved
	}
	d.writeBackChanges()
	d.lastChange++
	c := &change{from: from, to: to, moved: moved, number: d.lastChange, at: d.scheduler.Now()}
	d.journal = append(d.journal, c)
	for folder := range c.folders() {
		folder.unstored = append(folder.unstored, c)
	}
}

func (d *Disk) writeBackChanges() {
	for len(d.journal) > 0 && (d.journal[0].stored || d.scheduler.Now()-d.journal[0].at >= d.writebackAfter) {
		d.journal[0].store()
		d.journal = d.journal[1:]
	}
}

// loseChanges stores a seeded prefix of each folder's changes, and forgets the others.
func (d *Disk) loseChanges() {
	d.writeBackChanges()
	behind := map[*inode]bool{}
	for _, c := range d.journal {
		if !c.stored && !behind[c.from.folder] && !behind[c.to.folder] && d.random.IntN(lostChangeOdds) != 0 {
			c.store()
		}
		for folder := range c.folders() {
			behind[folder] = behind[folder] || !c.stored
		}
	}
	for folder := range behind {
		folder.unstored = nil
	}
	d.journal = nil
}
