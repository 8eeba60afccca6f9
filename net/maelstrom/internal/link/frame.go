package link

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"time"
)

// Frame is news of one stream. Its fields take effect in the order they stand in.
type Frame struct {
	// Stream is the sender's number for it: positive at the end that dialed, and the negative of that at the other.
	Stream int64 `json:"stream"`
	// Open asks for a stream to Port, or accepts one.
	Open bool   `json:"open,omitempty"`
	Port uint16 `json:"port,omitempty"`
	// Credit lets the receiver send that many more bytes.
	Credit int    `json:"credit,omitempty"`
	Data   []byte `json:"data,omitempty"`
	// Close and Reset are the last frame of a stream, and need no answer. Reset in place of Open is a refusal.
	Close bool `json:"close,omitempty"`
	Reset bool `json:"reset,omitempty"`
}

// takeFrames fills a segment. A stream with more to say goes to the back of the queue.
func (l *Link) takeFrames() (frames []Frame, cost int) {
	for len(l.waiting) > 0 && cost+frameBytes < messageBytes {
		s := l.waiting[0]
		l.waiting = slices.Delete(l.waiting, 0, 1)
		frame := s.takeFrame(messageBytes - cost - frameBytes)
		frames, cost = append(frames, frame), cost+frameBytes+len(frame.Data)
		if frame.Close || frame.Reset {
			s.forget()
		} else if s.queued = s.hasNews(); s.queued {
			l.waiting = append(l.waiting, s)
		}
		s.Changed()
	}
	return frames, cost
}

func (s *Stream) hasNews() bool {
	return s.resetting || !s.announced || s.consumed >= streamBytes/2 ||
		s.out.Len() > 0 && s.credit > 0 || s.out.Len() == 0 && s.closing
}

func (s *Stream) takeFrame(room int) Frame {
	if s.resetting {
		return Frame{Stream: s.id, Reset: true}
	}
	frame := Frame{Stream: s.id, Credit: s.consumed, Data: bytes.Clone(s.out.Next(min(room, s.credit)))}
	if !s.announced {
		frame.Open, frame.Port = true, s.port
	}
	frame.Close = s.closing && s.out.Len() == 0
	s.announced, s.consumed, s.credit = true, 0, s.credit-len(frame.Data)
	return frame
}

func (l *Link) apply(now time.Duration, frame Frame) {
	s := l.streams[-frame.Stream]
	if s == nil && frame.Open && frame.Stream > 0 {
		s = l.newStream(-frame.Stream, frame.Port)
		s.open = true
		if !l.admit(s) {
			s.abort(now, ErrRefused)
			return
		}
	}
	if s == nil {
		return
	}
	s.open = s.open || frame.Open
	s.credit += frame.Credit
	if s.closing {
		// Otherwise two ends that closed with full buffers would wait for each other.
		s.consumed += len(frame.Data)
	} else {
		s.in.Write(frame.Data)
	}
	switch {
	case frame.Reset && !s.open:
		s.fail(ErrRefused)
		s.forget()
	case frame.Reset:
		s.fail(ErrReset)
		s.forget()
	case frame.Close:
		s.readErr, s.writeErr, s.out = cmp.Or(s.readErr, io.EOF), cmp.Or(s.writeErr, ErrPeerClosed), bytes.Buffer{}
		s.forget()
	case s.in.Len() > streamBytes:
		s.abort(now, ErrOverrun)
	default:
		s.enqueue(now)
	}
	s.Changed()
}
