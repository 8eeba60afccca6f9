package proxy

import (
	"bufio"
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
)

// relay is one caller's connection, and the one to the backend that continues it.
type relay struct {
	front             *front
	ctx               context.Context
	end               context.CancelFunc
	running           sync.WaitGroup
	requests, answers *pipe
	// named is closed once the pipes are set.
	named chan struct{}

	mu      sync.Mutex
	awaited host.Awaited
}

// relay serves a connection to its end. The backend is dialled at once, so that a caller who has yet to send anything
// shares its fate, but it gets no bytes until the first request has named the caller.
func (f *front) relay(conn *net.TCPConn, introduced map[string]string) {
	caller := f.proxy.accepted(conn)
	p, r := f.proxy, &relay{front: f, named: make(chan struct{})}
	r.ctx, r.end = context.WithCancel(p.ctx)
	defer r.running.Wait()
	defer r.end()
	r.closeAtEnd(caller)
	dialled := make(chan *socket, 1)
	r.running.Go(func() { r.followBackend(caller, dialled) })

	source := splitter{source: bufio.NewReader(caller)}
	first, head, err := source.next()
	machine, dialledHere := f.recognize(conn, introduced)
	if err != nil {
		return
	}
	if !dialledHere {
		machine = p.nameCaller(head)
	}
	out := link{machine, f.machine}
	defer p.register(out)()
	r.requests, r.answers = newPipe(out), newPipe(out.back())
	close(r.named)

	if !r.sendRequest(&source, first, head) {
		return
	}
	callerWaits, callerLeft := context.WithCancel(r.ctx)
	r.running.Go(func() {
		defer callerLeft()
		r.readRequests(&source)
	})
	if !dialledHere && !r.shakeHands(callerWaits) {
		return
	}
	backend := <-dialled
	if backend == nil {
		p.cross(callerWaits, out.back())
		caller.reset()
		return
	}
	requestsOver, answersOver := r.deliver(r.requests, backend), r.deliver(r.answers, caller)
	<-requestsOver
	<-answersOver
}

// followBackend dials the backend, hands over the connection or nil, and reads its answers. If the backend ends it
// before the caller has a name, there is no link for the news to cross, and the caller is reset at once.
func (r *relay) followBackend(caller *socket, dialled chan<- *socket) {
	var backend *socket
	conn, err := r.front.dialBackend(r.ctx)
	if err == nil {
		backend = r.front.proxy.dialled(conn)
	}
	dialled <- backend
	source := splitter{source: bufio.NewReader(backend)}
	if err == nil {
		r.closeAtEnd(backend)
		_, err = source.source.Peek(1)
	}
	select {
	case <-r.named:
	default:
		caller.reset()
		return
	}
	if backend != nil {
		r.readAnswers(backend, &source, err)
	}
}

// shakeHands makes up for the kernel's handshake, which no fault could reach, and carries the first request over.
// A caller that gives up during a cut never had a connection.
func (r *relay) shakeHands(callerWaits context.Context) bool {
	p, out, back := r.front.proxy, r.requests.link, r.answers.link
	return p.awaitOpen(callerWaits, out) && p.awaitOpen(callerWaits, back) && p.cross(r.ctx, out, back, out)
}

func (r *relay) closeAtEnd(conn *socket) {
	r.running.Go(func() {
		<-r.ctx.Done()
		conn.close()
	})
}

func (r *relay) send(through *pipe, sent piece, hold time.Duration) bool {
	now, _ := r.front.proxy.faultsOn(through.link)
	sent.due = time.Now().Add(now.delay).Add(hold)
	return through.put(r.ctx, sent)
}

func (r *relay) readRequests(source *splitter) {
	for {
		data, head, err := source.next()
		if err != nil || !r.sendRequest(source, data, head) {
			r.send(r.requests, piece{}, 0)
			return
		}
	}
}

// sendRequest sends a piece. If that begins a request which is intercepted, it reads and sends all of that.
func (r *relay) sendRequest(source *splitter, data, head []byte) bool {
	var rules []host.Interception
	l := r.requests.link
	if head != nil {
		rules = r.front.proxy.pick(l, head)
	}
	if len(rules) == 0 {
		return r.send(r.requests, piece{data: data}, 0)
	}
	data, err := source.complete(data)
	if err != nil {
		return false
	}
	request, hold := data[sizePrefixBytes:], time.Duration(0)
	for _, rule := range rules {
		t := rule.Treat(l.from, l.to, request)
		if hold += t.Hold; t.Substitute != nil {
			data = withSize(t.Substitute)
		}
		r.mu.Lock()
		r.awaited.Add(t)
		r.mu.Unlock()
	}
	return r.send(r.requests, piece{data: data}, hold)
}

// treatAnswer returns what to send in place of the piece that begins an answer, or nil to reset the connection.
func (r *relay) treatAnswer(source *splitter, data []byte) []byte {
	r.mu.Lock()
	isAwaited := slices.ContainsFunc(r.awaited, func(t host.Treatment) bool { return t.IsAnswer(data[sizePrefixBytes:]) })
	r.mu.Unlock()
	if !isAwaited {
		return data
	}
	data, err := source.complete(data)
	if err != nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	passed, mute := r.awaited.Apply(data[sizePrefixBytes:])
	if passed == nil {
		return nil
	}
	r.requests.mute(mute)
	return withSize(passed)
}

// readAnswers takes the error, if any, that the connection has already given.
func (r *relay) readAnswers(backend *socket, source *splitter, err error) {
	for {
		var data, head []byte
		if err == nil {
			data, head, err = source.next()
		}
		if head != nil {
			data = r.treatAnswer(source, data)
		}
		switch {
		case err != nil:
			// If the backend has died, the caller's next dial is to be refused.
			r.front.checkBackend()
			// A reset stays one: some clients retry it, but take a close for a refusal of their security settings.
			r.send(r.answers, piece{resets: errors.Is(err, syscall.ECONNRESET)}, 0)
			return
		case data == nil:
			backend.reset()
			r.send(r.answers, piece{resets: true}, 0)
			return
		case !r.send(r.answers, piece{data: data}, 0):
			return
		}
	}
}

// deliver writes each piece of a pipe when it is due and the link is open. The channel closes when no more will arrive.
func (r *relay) deliver(from *pipe, to *socket) <-chan struct{} {
	over := make(chan struct{})
	r.running.Go(func() {
		finish := sync.OnceFunc(func() { close(over) })
		defer finish()
		for {
			next, ok := from.take(r.ctx)
			switch {
			case !ok || !sleep(r.ctx, time.Until(next.due)) || !sleep(r.ctx, from.muteLeft()) || !r.front.proxy.awaitOpen(r.ctx, from.link):
				return
			case next.resets:
				to.reset()
				r.end()
				return
			case next.data == nil:
				to.closeWrite()
				return
			}
			// After a failure the pipe is still drained: a sender that is stuck would never read the other direction.
			if _, err := to.Write(next.data); err != nil {
				finish()
			}
		}
	})
	return over
}
