package link

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// flow is one direction of a stream.
type flow struct {
	from, to *Stream
	unread   bytes.Buffer
}

func (f *flow) read(w *world, into []byte) error {
	n, err := f.to.Read(w.now, into)
	if !bytes.Equal(into[:n], f.unread.Next(n)) {
		w.t.Fatalf("read %d bytes that are not the next written", n)
	}
	return err
}

func TestStreamsKeepTheirBytesOnABadNetwork(t *testing.T) {
	noise, buffer := make([]byte, 1<<20), make([]byte, streamBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, rapid.Uint64().Draw(t, "seed"))
		w.jitter = time.Duration(rapid.IntRange(0, 200).Draw(t, "jitter")) * time.Millisecond
		w.loss, w.repeat = rapid.Float64Range(0, 0.4).Draw(t, "loss"), rapid.Float64Range(0, 0.3).Draw(t, "repeat")
		var flows []*flow
		for range rapid.IntRange(1, 3).Draw(t, "streams") {
			a, b := w.connect(w.random.IntN(2))
			flows = append(flows, &flow{from: a, to: b}, &flow{from: b, to: a})
		}
		for range rapid.IntRange(10, 60).Draw(t, "steps") {
			f, size := flows[w.random.IntN(len(flows))], 1+w.random.IntN(1<<w.random.IntN(19))
			switch w.random.IntN(8) {
			case 0:
				w.deaf = [2]bool{w.random.IntN(2) == 0, w.random.IntN(2) == 0}
			case 1, 2:
				if err := f.read(w, buffer[:size]); err != nil {
					t.Fatal(err)
				}
			case 3, 4:
				w.run(time.Duration(w.random.IntN(500)) * time.Millisecond)
			default:
				data := noise[w.random.IntN(len(noise)/2):][:size]
				n, err := f.from.Write(w.now, data)
				if err != nil {
					t.Fatal(err)
				}
				f.unread.Write(data[:n])
			}
		}
		w.deaf = [2]bool{}
		for i, f := range flows {
			// The second flow of each stream is closed with its bytes still under way.
			closes := i%2 == 1
			if closes {
				f.from.Close(w.now)
			}
			var err error
			for err == nil && (closes || f.unread.Len() > 0) && w.now < time.Hour {
				w.run(50 * time.Millisecond)
				err = f.read(w, buffer)
			}
			if f.unread.Len() > 0 || closes != errors.Is(err, io.EOF) {
				t.Fatalf("flow %d ended with %d bytes unread: %v", i, f.unread.Len(), err)
			}
		}
		w.run(patience)
		w.mustBeEmpty()
	})
}

func TestAReaderThatStopsHoldsUpOnlyItsOwnStream(t *testing.T) {
	w := newWorld(t, 1)
	stuck, stuckEnd := w.connect(0)
	other, otherEnd := w.connect(0)
	buffer, taken := make([]byte, streamBytes), 0
	for range 5 {
		n, _ := stuck.Write(w.now, buffer)
		taken += n
		w.run(time.Second)
	}
	if taken != 2*streamBytes {
		t.Fatalf("took %d bytes that nobody reads", taken)
	}
	_, _ = other.Write(w.now, []byte("x"))
	w.run(time.Millisecond)
	if n, err := otherEnd.Read(w.now, buffer); n != 1 {
		t.Fatalf("the other stream read %d bytes: %v", n, err)
	}
	stuck.Close(w.now)
	other.Close(w.now)
	w.run(patience + time.Second)
	if _, err := stuckEnd.Read(w.now, buffer); !errors.Is(err, ErrReset) {
		t.Fatalf("a closed stream that could not finish gave %v", err)
	}
	w.mustBeEmpty()
}

func TestStreamsShareMessagesAndAcknowledgementsRide(t *testing.T) {
	w := newWorld(t, 1)
	w.latency = 5 * time.Millisecond
	var ends [2][]*Stream
	for range 10 {
		a, b := w.connect(0)
		ends[0], ends[1] = append(ends[0], a), append(ends[1], b)
	}
	w.run(time.Second)
	w.sent = 0
	for turn := range 100 {
		for _, s := range ends[turn%2] {
			_, _ = s.Write(w.now, []byte("ping"))
		}
		w.run(10 * time.Millisecond)
	}
	w.run(time.Hour)
	if w.sent != 101 {
		t.Fatalf("100 turns and a last acknowledgement took %d messages", w.sent)
	}
}

func TestTrafficResumesSoonAfterAHeal(t *testing.T) {
	w := newWorld(t, 1)
	a, b := w.connect(0)
	w.run(time.Second) // Leaves the end that accepted with nothing to send again.
	w.deaf = [2]bool{true, true}
	buffer := make([]byte, streamBytes)
	_, _ = a.Write(w.now, buffer)
	w.run(30 * time.Second)
	if w.sent > 100 {
		t.Fatalf("%d messages went into the partition", w.sent)
	}
	w.deaf = [2]bool{}
	w.run(maxBackoff + ackDelay)
	if n, err := b.Read(w.now, buffer); n != len(buffer) {
		t.Fatalf("read %d bytes: %v", n, err)
	}
}

func TestALongPartitionEndsStreamsAndKeepsLittle(t *testing.T) {
	w := newWorld(t, 1)
	a, b := w.connect(0)
	w.run(time.Second) // Leaves the end that accepted with nothing to send again.
	w.deaf = [2]bool{true, true}
	for range 2 * windowSegments {
		s := w.links[0].Dial(w.now, 1)
		w.run(10 * time.Millisecond)
		s.Reset(w.now)
	}
	if l := w.links[0]; len(l.flights) > windowSegments || len(l.waiting) > 1 {
		t.Fatalf("%d flights and %d waiting streams", len(l.flights), len(l.waiting))
	}
	w.run(patience)
	if _, err := a.Room(); !errors.Is(err, ErrTimeout) {
		t.Fatalf("the cut end gave %v", err)
	}
	w.deaf = [2]bool{}
	w.run(time.Second)
	if _, err := b.Room(); !errors.Is(err, ErrReset) {
		t.Fatalf("the other end gave %v", err)
	}
	w.mustBeEmpty()
	w.connect(0)
}
