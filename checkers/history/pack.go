package history

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Of is the history of some entries, which it puts in order of time.
func Of(header Header, entries ...Entry) *History {
	var p packer
	for i := range entries {
		p.add(&entries[i])
	}
	return &History{Header: header, Lines: p.close(0)}
}

// AddEvent adds one at the time of the last line.
func (h *History) AddEvent(e event.Event) {
	h.Lines = append(h.Lines, Line{Time: h.Lines[len(h.Lines)-1].Time, shared: &Entry{Type: Event, Event: e}})
}

// Entries unpacks the lines. They take several times the memory that way.
func (h *History) Entries() []Entry {
	entries := make([]Entry, len(h.Lines))
	for i := range h.Lines {
		entries[i] = h.Lines[i].Unpack()
	}
	return entries
}

// blockLines is the size of a packer's blocks. One growing slice would copy each line many times.
const blockLines = 1024

// packer turns entries into the lines of one history. It keeps neither an entry nor its Records.
type packer struct {
	blocks [][]Line
	alike  map[likeness]*shared
	// first holds the content with which each ID first came.
	first  map[string]*Content
	traits map[traits]*traits
	// spare is room for the records of lines to come.
	spare []Placed
}

// likeness is all that an ordinary entry can share.
type likeness struct {
	kind                                 Type
	op                                   Op
	client, topic, reason, group, member string
	incarnation, attempts                int
	transaction, id, batch               int64
	node, follower                       Node
	epoch, partition, generation         int32
	abort, bumpsEpoch, readCommitted     bool
}

func (p *packer) add(e *Entry) {
	if p.alike == nil {
		p.alike, p.first, p.traits = map[likeness]*shared{}, map[string]*Content{}, map[traits]*traits{}
	}
	if len(p.blocks) == 0 || len(p.blocks[len(p.blocks)-1]) == blockLines {
		p.blocks = append(p.blocks, make([]Line, 0, blockLines))
	}
	l := Line{Time: e.Time, Offset: e.Offset, Records: p.place(e), id: narrow(e.ID), batch: narrow(e.Batch)}
	l.shared = p.share(e, e.ID-int64(l.id), e.Batch-int64(l.batch))
	last := &p.blocks[len(p.blocks)-1]
	*last = append(*last, l)
}

// isOrdinary reports whether a likeness holds all that the entry can share.
func (e *Entry) isOrdinary() bool {
	return e.Offsets == nil && e.Producer == nil && e.Exchange == nil && e.Fault == nil && e.Event == nil
}

// narrow is a number, or 0 if it does not fit.
func narrow(n int64) uint32 {
	if n < 0 || n > math.MaxUint32 {
		return 0
	}
	return uint32(n)
}

func (p *packer) share(e *Entry, id, batch int64) *shared {
	ordinary := e.isOrdinary()
	like := likeness{
		e.Type, e.Op, e.Client, e.Topic, e.Reason, e.Group, e.Member, e.Incarnation, e.Attempts, e.Transaction, id, batch,
		e.Node, e.Follower, e.Epoch, e.Partition, e.Generation, e.Abort, e.BumpsEpoch, e.ReadCommitted,
	}
	if ordinary {
		if s := p.alike[like]; s != nil {
			return s
		}
	}
	s := *e
	s.Time, s.Offset, s.Records, s.ID, s.Batch = 0, 0, nil, id, batch
	if ordinary {
		p.alike[like] = &s
	}
	return &s
}

func (p *packer) place(e *Entry) (placed []Placed) {
	switch n := len(e.Records); {
	case n == 0:
		return nil
	case n > blockLines/16:
		placed = make([]Placed, n)
	default:
		if len(p.spare) < n {
			p.spare = make([]Placed, blockLines)
		}
		placed, p.spare = p.spare[:n:n], p.spare[n:]
	}
	isRead := e.isRead()
	for i := range placed {
		placed[i] = Placed{e.Records[i].Offset, p.contentOf(&e.Records[i], isRead)}
	}
	return placed
}

func (p *packer) contentOf(r *Record, isRead bool) *Content {
	own, first := traits{r.Key, r.Size, r.Tombstone, r.Source}, p.first[r.ID]
	if first != nil && first.Sum == r.Sum && (*first.traits == own || isRead && first.asRead() == own) {
		return first
	}
	c := &Content{Sum: r.Sum, traits: p.traits[own]}
	if c.traits == nil {
		c.traits = &traits{strings.Clone(r.Key), r.Size, r.Tombstone, r.Source}
		p.traits[*c.traits] = c.traits
	}
	if first != nil {
		c.ID, c.Number = first.ID, first.Number
	} else {
		c.ID, c.Number = strings.Clone(r.ID), int32(len(p.first))
		p.first[c.ID] = c
	}
	return c
}

// close returns the lines in order of time, counted from timeZero, and leaves the packer empty.
func (p *packer) close(timeZero time.Duration) []Line {
	blocks := p.blocks
	*p = packer{}
	lines := slices.Concat(blocks...)
	sorted := true
	for i := range lines {
		lines[i].Time -= timeZero
		sorted = sorted && (i == 0 || lines[i-1].Time <= lines[i].Time)
	}
	if !sorted {
		slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Compare(a.Time, b.Time) })
	}
	return lines
}
