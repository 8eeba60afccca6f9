package disk

import (
	"slices"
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
}

func (c change) store() {
	if c.from.folder != nil {
		delete(c.from.folder.stored, c.from.name)
	}
	if c.to.folder != nil {
		c.to.folder.stored[c.to.name] = c.moved
	}
}

type folderSet map[*inode]bool

func (s folderSet) touchedBy(c change) bool { return s[c.from.folder] || s[c.to.folder] }

func (s folderSet) add(c change) {
	s[c.from.folder], s[c.to.folder] = true, true
	delete(s, nil)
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
	d.journal = append(d.journal, change{from, to, moved, d.lastChange, d.scheduler.Now()})
}

func (d *Disk) writeBackChanges() {
	old := 0
	for ; old < len(d.journal) && d.scheduler.Now()-d.journal[old].at >= d.writebackAfter; old++ {
		d.journal[old].store()
	}
	d.journal = slices.Delete(d.journal, 0, old)
}

// syncFolder stores a folder's changes up to a number. A rename between two folders takes along the earlier changes
// of both, so that each folder's changes reach the disk in order.
func (d *Disk) syncFolder(folder *inode, upTo uint64) {
	folders := folderSet{folder: true}
	var due, kept []change
	for _, c := range slices.Backward(d.journal) {
		if c.number <= upTo && folders.touchedBy(c) {
			folders.add(c)
			due = append(due, c)
		} else {
			kept = append(kept, c)
		}
	}
	for _, c := range slices.Backward(due) {
		c.store()
	}
	slices.Reverse(kept)
	d.journal = kept
}

// loseChanges stores a seeded prefix of each folder's changes, and forgets the others.
func (d *Disk) loseChanges() {
	d.writeBackChanges()
	behind := folderSet{}
	for _, c := range d.journal {
		if behind.touchedBy(c) || d.random.IntN(lostChangeOdds) == 0 {
			behind.add(c)
		} else {
			c.store()
		}
	}
	d.journal = nil
}
