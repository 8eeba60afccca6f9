package history

import "time"

// Line is an entry as a history keeps it. A long history has millions, and most differ from some earlier one only in
// their time, their numbers and their records:
//
//	1.00 s  ok send  shop  orders/2  broker 1    id 7  offset 40
//	1.06 s  ok send  shop  orders/2  broker 1    id 9  offset 41
//
// So a line holds just those, and shares the rest with the lines that are like it. It reads as an [Entry] does, but
// must not be changed.
type Line struct {
	Time    time.Duration
	Offset  int64
	Records []Placed
	*shared
	// An ID or a Batch that does not fit here stays in shared.
	id, batch uint32
}

// shared is an entry without what its lines hold.
type shared = Entry

// ID is the entry's.
func (l *Line) ID() int64 { return l.shared.ID + int64(l.id) }

// Batch is the entry's.
func (l *Line) Batch() int64 { return l.shared.Batch + int64(l.batch) }

// Unpack is the entry that the line was made from.
func (l *Line) Unpack() Entry {
	e := *l.shared
	e.Time, e.Offset, e.ID, e.Batch = l.Time, l.Offset, l.ID(), l.Batch()
	for _, r := range l.Records {
		own := r.traitsIn(l)
		e.Records = append(e.Records, Record{
			Offset: r.Offset, ID: r.ID, Sum: r.Sum, Key: own.Key, Size: own.Size, Tombstone: own.Tombstone, Source: own.Source,
		})
	}
	return e
}

// Placed is a [Record] as a line keeps it.
type Placed struct {
	Offset int64
	*Content
}

// Content is what a record is, wherever it stands. A read that agrees with its send has the send's own.
type Content struct {
	ID  string
	Sum uint32
	// Number counts the IDs of one history from 0, so that a table of records can be a slice.
	Number int32
	*traits
}

// traits are what many records have in common.
type traits struct {
	Key       string
	Size      int32
	Tombstone bool
	Source    string
}

// asRead leaves out what only a sender knows.
func (t traits) asRead() traits { return traits{Key: t.Key, Tombstone: t.Tombstone} }

func (c *Content) traitsIn(l *Line) traits {
	if l.isRead() {
		return c.asRead()
	}
	return *c.traits
}

func (e *Entry) isRead() bool { return e.Op == OpPoll || e.Type == Process || e.Type == FinalRead }
