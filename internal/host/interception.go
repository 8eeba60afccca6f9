package host

import (
	"slices"
	"time"
)

// Interception picks out requests, which are the frames that a connection's dialler sends, and acts on each.
type Interception struct {
	// Matches picks the requests. It may be shown only the first 64 KiB of one.
	Matches func(dialler, listener string, request []byte) bool
	// Count is how many requests to act on. Zero means all of them, until undone.
	Count int
	// Treat says what becomes of a request that was picked. It is given the whole of it.
	Treat func(dialler, listener string, request []byte) Treatment
}

// Treatment is what becomes of one request. The zero value lets it pass.
type Treatment struct {
	// Hold is how long the request, and what follows it on its connection, is kept in flight. It arrives even if
	// its sender has given up or died by then.
	Hold time.Duration
	// Substitute, unless it is nil, arrives in the request's place.
	Substitute []byte
	// IsAnswer recognises the request's answer, which Answer then turns into the frame that goes on. If that is nil, the
	// connection is reset in the answer's place. Either both are set, or neither.
	IsAnswer func(frame []byte) bool
	Answer   func(frame []byte) []byte
	// Mute is how long the connection carries no request after that answer.
	Mute time.Duration
}

// maxAwaited bounds the treatments of one connection. They pile up only if their requests have no answers, as with acks=0.
const maxAwaited = 1024

// Awaited holds the treatments of one connection whose answers have yet to come.
type Awaited []Treatment

// Add keeps a treatment if it acts on the answer.
func (a *Awaited) Add(t Treatment) {
	if t.IsAnswer != nil {
		*a = append((*a)[max(0, len(*a)+1-maxAwaited):], t)
	}
}

// Apply returns the frame that goes on in place of an answer, or nil to reset the connection.
func (a *Awaited) Apply(answer []byte) (passed []byte, mute time.Duration) {
	passed = answer
	*a = slices.DeleteFunc(*a, func(t Treatment) bool {
		isIts := t.IsAnswer(answer)
		if isIts && passed != nil {
			passed, mute = t.Answer(passed), max(mute, t.Mute)
		}
		return isIts
	})
	return passed, mute
}
