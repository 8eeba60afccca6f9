package link

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"time"
)

type failer interface {
	Fatalf(format string, args ...any)
}

type packet struct {
	at  time.Duration
	to  int
	raw []byte
}

// world is two links, a clock and the network between them. Only port 1 is listened on.
type world struct {
	t        failer
	random   *rand.Rand
	now      time.Duration
	links    [2]*Link
	accepted [2][]*Stream
	packets  []packet
	sent     int

	latency, jitter time.Duration
	loss, repeat    float64
	deaf            [2]bool
}

func newWorld(t failer, seed uint64) *world {
	w := &world{t: t, random: rand.New(rand.NewPCG(seed, 0))}
	for side := range w.links {
		w.links[side] = New(time.Millisecond, func(s *Stream) bool {
			if s.Port() == 1 {
				w.accepted[side] = append(w.accepted[side], s)
			}
			return s.Port() == 1
		})
	}
	return w
}

// run lets time pass. It polls a link only at its deadline, as the transport does.
func (w *world) run(d time.Duration) {
	for end := w.now + d; ; {
		next := min(w.links[0].Deadline(), w.links[1].Deadline())
		for _, p := range w.packets {
			next = min(next, p.at)
		}
		if w.now = max(w.now, min(next, end)); next > end {
			return
		}
		w.packets = slices.DeleteFunc(w.packets, w.deliver)
		for side, l := range w.links {
			if l.Deadline() <= w.now {
				for _, m := range l.Poll(w.now) {
					w.send(1-side, m)
				}
			}
			if l.Deadline() <= w.now {
				w.t.Fatalf("Poll left work that is due")
			}
		}
	}
}

func (w *world) send(to int, m Message) {
	raw, err := json.Marshal(m)
	if err != nil || len(raw) > 48<<10 {
		w.t.Fatalf("a message of %d bytes: %v", len(raw), err)
	}
	w.sent++
	for again := w.random.Float64() >= w.loss; again; again = w.random.Float64() < w.repeat {
		delay := w.latency + time.Duration(w.random.ExpFloat64()*float64(w.jitter))
		w.packets = append(w.packets, packet{w.now + delay, to, raw})
	}
}

func (w *world) deliver(p packet) bool {
	if p.at <= w.now && !w.deaf[p.to] {
		var m Message
		if err := json.Unmarshal(p.raw, &m); err != nil {
			w.t.Fatalf("%v", err)
		}
		w.links[p.to].Receive(w.now, m)
	}
	return p.at <= w.now
}

// connect returns the end that dialed and the end that accepted.
func (w *world) connect(from int) (*Stream, *Stream) {
	s := w.links[from].Dial(w.now, 1)
	for {
		open, err := s.Open()
		if err != nil {
			w.t.Fatalf("dial: %v", err)
		}
		if open {
			return s, w.accepted[1-from][len(w.accepted[1-from])-1]
		}
		w.run(10 * time.Millisecond)
	}
}

func (w *world) mustBeEmpty() {
	for side, l := range w.links {
		if left := len(l.streams) + len(l.waiting) + len(l.flights) + len(l.early) + l.flightBytes; left > 0 || l.Deadline() != Never {
			w.t.Fatalf("link %d still holds something: %d streams, %d flights", side, len(l.streams), len(l.flights))
		}
	}
}
