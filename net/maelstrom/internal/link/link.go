// Package link is the protocol between two nodes, with no goroutine and no clock of its own. A Link turns messages that
// may be lost, repeated or reordered into one sequence of frames, and shares that sequence among streams.
//
// Times are durations since any fixed moment. Neither node may restart: sequence numbers begin at zero only once.
package link

import (
	"maps"
	"math"
	"slices"
	"time"
)

// Never is the deadline of a link with nothing to do.
const Never = time.Duration(math.MaxInt64)

const (
	// messageBytes bounds the cost of a message's segments, and so keeps its JSON under 48 KiB.
	messageBytes = 32 << 10
	// frameBytes is what a frame costs beside its data: more than the JSON around it and around its segment.
	frameBytes = 160
	// windowSegments and windowBytes bound what is sent and not yet acknowledged.
	windowSegments = 256
	windowBytes    = 1 << 20

	// ackDelay is how long an acknowledgement waits for a message to ride on.
	ackDelay = 50 * time.Millisecond
	// patience is how long streams outlive a peer that acknowledges nothing, and a closed stream one that reads nothing.
	patience = time.Minute
)

// Message is what one node sends another.
type Message struct {
	// Ack is the first segment that the sender lacks, and Held are the later ones that it has.
	Ack  uint64   `json:"ack"`
	Held []uint64 `json:"held,omitempty"`
	// Clock is the sender's time. It comes back as Echo, which measures a round trip even for a segment sent twice.
	Clock    time.Duration `json:"clock,omitempty"`
	Echo     time.Duration `json:"echo,omitempty"`
	Segments []Segment     `json:"segments,omitempty"`
}

// Segment is the unit that is numbered, acknowledged and sent again.
type Segment struct {
	Seq    uint64  `json:"seq"`
	Frames []Frame `json:"frames"`
}

// flight is a segment that is not yet acknowledged.
type flight struct {
	Segment
	cost   int
	sentAt time.Duration
	held   bool
}

// Link is one node's end of the traffic with one peer. A node reaches itself by giving a link its own messages.
// Calls to a link and its streams must not overlap.
type Link struct {
	gather time.Duration
	admit  func(*Stream) bool

	streams map[int64]*Stream
	dialed  int64
	// waiting are the streams with something to say, in the order of their turns.
	waiting  []*Stream
	gatherAt time.Duration

	nextSeq     uint64
	flights     []flight
	flightBytes int
	giveUpAt    time.Duration
	retry       retry

	expected uint64
	early    map[uint64][]Frame
	ackAt    time.Duration
	echo     time.Duration
}

// New returns a link that holds what streams write for the time gather, so that they share messages.
// It passes each stream that the peer dials to admit, which says whether to take it.
func New(gather time.Duration, admit func(*Stream) bool) *Link {
	return &Link{
		gather: gather, admit: admit, streams: map[int64]*Stream{}, early: map[uint64][]Frame{},
		giveUpAt: Never, ackAt: Never,
	}
}

// Receive takes a message from the peer.
func (l *Link) Receive(now time.Duration, m Message) {
	l.retry.heard(now, m.Echo)
	l.acknowledge(now, m)
	if len(m.Segments) > 0 && l.ackAt == Never {
		l.ackAt, l.echo = now+ackDelay, m.Clock
	}
	for _, segment := range m.Segments {
		if segment.Seq >= l.expected && segment.Seq < l.expected+windowSegments {
			l.early[segment.Seq] = segment.Frames
		}
		for frames, ok := l.early[l.expected]; ok; frames, ok = l.early[l.expected] {
			delete(l.early, l.expected)
			l.expected++
			for _, frame := range frames {
				l.apply(now, frame)
			}
		}
	}
}

func (l *Link) acknowledge(now time.Duration, m Message) {
	done := 0
	for ; done < len(l.flights) && l.flights[done].Seq < m.Ack; done++ {
		l.flightBytes -= l.flights[done].cost
	}
	l.flights = slices.Delete(l.flights, 0, done)
	if len(l.flights) == 0 {
		l.giveUpAt = Never
		return
	}
	if done > 0 {
		l.giveUpAt = now + patience
	}
	// The first flight is never marked, so that there is always one whose timeout asks for a lost acknowledgement.
	l.flights[0].held = false
	for _, seq := range m.Held {
		if i := seq - l.flights[0].Seq; i > 0 && i < uint64(len(l.flights)) {
			l.flights[i].held = true
		}
	}
}

// Deadline is when Poll next has work. Any call to the link or to a stream may change it.
func (l *Link) Deadline() time.Duration {
	deadline := min(l.ackAt, l.giveUpAt, l.resendAt())
	if l.canSend() {
		deadline = min(deadline, l.gatherAt)
	}
	for _, s := range l.streams {
		deadline = min(deadline, s.lingerUntil)
	}
	return deadline
}

func (l *Link) canSend() bool {
	return len(l.waiting) > 0 && len(l.flights) < windowSegments && l.flightBytes < windowBytes
}

func (l *Link) resendAt() time.Duration {
	oldest := Never
	for _, f := range l.flights {
		if !f.held {
			oldest = min(oldest, f.sentAt)
		}
	}
	if oldest == Never {
		return Never
	}
	return max(oldest+l.retry.timeout(), l.retry.notBefore)
}

// Poll returns the messages to send now.
func (l *Link) Poll(now time.Duration) []Message {
	l.expire(now)
	var out outbox
	if now >= l.resendAt() {
		l.resend(now, &out)
	}
	for l.canSend() && (now >= l.gatherAt || now >= l.ackAt || len(out.messages) > 0) {
		f := flight{Segment: Segment{Seq: l.nextSeq}, sentAt: now}
		f.Frames, f.cost = l.takeFrames()
		if len(l.flights) == 0 {
			l.giveUpAt = now + patience
		}
		l.nextSeq++
		l.flights = append(l.flights, f)
		l.flightBytes += f.cost
		out.add(f)
	}
	if len(out.messages) == 0 && now >= l.ackAt {
		out.messages = []Message{{}}
	}
	for i := range out.messages {
		m := &out.messages[i]
		m.Ack, m.Held, m.Clock, m.Echo = l.expected, slices.Sorted(maps.Keys(l.early)), now, l.echo
		l.ackAt, l.echo = Never, 0
	}
	return out.messages
}

// resend repeats the overdue segments. A peer that stays silent gets only as many as fill one message.
func (l *Link) resend(now time.Duration, out *outbox) {
	for i := range l.flights {
		f := &l.flights[i]
		if f.held || now < f.sentAt+l.retry.timeout() {
			continue
		}
		if l.retry.silent() && len(out.messages) > 0 && f.cost > out.room {
			break
		}
		f.sentAt = now
		out.add(*f)
	}
	l.retry.tried(now)
}

func (l *Link) expire(now time.Duration) {
	gaveUp := now >= l.giveUpAt
	if gaveUp {
		l.giveUpAt = now + patience
	}
	var expired []int64
	for id, s := range l.streams {
		if gaveUp || now >= s.lingerUntil {
			expired = append(expired, id)
		}
	}
	slices.Sort(expired)
	for _, id := range expired {
		l.streams[id].abort(now, ErrTimeout)
	}
}

// outbox packs segments into messages.
type outbox struct {
	messages []Message
	room     int
}

func (o *outbox) add(f flight) {
	if f.cost > o.room {
		o.messages, o.room = append(o.messages, Message{}), messageBytes
	}
	last := &o.messages[len(o.messages)-1]
	last.Segments = append(last.Segments, f.Segment)
	o.room -= f.cost
}
