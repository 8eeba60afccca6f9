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
)

// relay is one caller's connection, and the one to the backend that continues it.
type relay struct {
	front             *front
	ctx               context.Context
	end               context.CancelFunc
	running           sync.WaitGroup
	requests, answers *pipe

	mu          sync.Mutex
	doomed      []doomedRequest
	doomedBytes int
}

// doomedRequest is a request whose answer is to be dropped.
type doomedRequest struct {
	request    []byte
	answeredBy func(request, answer []byte) bool
}

// relay serves a connection to its end. The backend hears of it only once the first request has named the caller.
func (f *front) relay(caller *net.TCPConn, introduced map[string]string) {
	p, r := f.proxy, &relay{front: f}
	r.ctx, r.end = context.WithCancel(p.ctx)
	defer r.running.Wait()
	defer r.end()
	r.closeAtEnd(caller)

	source := splitter{source: bufio.NewReader(caller)}
	first, head, err := source.next()
	machine, dialledHere := f.recognize(caller, introduced)
	if err != nil {
		return
	}
	if !dialledHere {
		machine = p.nameCaller(head)
	}
	out := link{machine, f.machine}
	r.requests, r.answers = newPipe(out), newPipe(out.back())

	callerWaits, callerLeft := context.WithCancel(r.ctx)
	r.sendRequest(first, head)
	r.running.Go(func() {
		defer callerLeft()
		r.readRequests(&source)
	})
	if !dialledHere && !r.shakeHands(callerWaits) {
		return
	}
	backend, err := f.dialBackend(r.ctx)
	if err != nil {
		p.cross(callerWaits, out.back())
		reset(caller)
		return
	}
	r.closeAtEnd(backend)
	r.running.Go(func() { r.readAnswers(backend) })
	requestsOver, answersOver := r.deliver(r.requests, backend), r.deliver(r.answers, caller)
	<-requestsOver
	<-answersOver
}

// shakeHands makes up for the kernel's handshake, which no fault could reach, and carries the first request over.
// A caller that gives up during a cut never had a connection.
func (r *relay) shakeHands(callerWaits context.Context) bool {
	p, out, back := r.front.proxy, r.requests.link, r.answers.link
	return p.awaitOpen(callerWaits, out) && p.awaitOpen(callerWaits, back) && p.cross(r.ctx, out, back, out)
}

func (r *relay) closeAtEnd(conn *net.TCPConn) {
	r.running.Go(func() {
		<-r.ctx.Done()
		_ = conn.Close()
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
		if err != nil {
			r.send(r.requests, piece{}, 0)
			return
		}
		if !r.sendRequest(data, head) {
			return
		}
	}
}

func (r *relay) sendRequest(data, head []byte) bool {
	var hold time.Duration
	if l := r.requests.link; head != nil {
		for _, rule := range r.front.proxy.pick(l, head) {
			hold += rule.Hold
			if rule.DropAnswer != nil {
				r.doom(doomedRequest{head, rule.DropAnswer})
			}
			if rule.Fired != nil {
				rule.Fired(l.from, l.to)
			}
		}
	}
	return r.send(r.requests, piece{data: data}, hold)
}

// doom keeps a window's worth of requests. More pile up only if they have no answers, as with acks=0.
func (r *relay) doom(d doomedRequest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.doomed, r.doomedBytes = append(r.doomed, d), r.doomedBytes+len(d.request)+pieceOverheadBytes
	for r.doomedBytes > windowBytes {
		r.doomed, r.doomedBytes = r.doomed[1:], r.doomedBytes-len(r.doomed[0].request)-pieceOverheadBytes
	}
}

func (r *relay) isDoomed(answer []byte) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.doomed, func(d doomedRequest) bool { return d.answeredBy(d.request, answer) })
}

func (r *relay) readAnswers(backend *net.TCPConn) {
	source := splitter{source: bufio.NewReader(backend)}
	for {
		data, head, err := source.next()
		switch {
		case err != nil:
			// If the backend has died, the caller's next dial is to be refused.
			r.front.checkBackend()
			// A reset stays one: some clients retry it, but take a close for a refusal of their security settings.
			r.send(r.answers, piece{resets: errors.Is(err, syscall.ECONNRESET)}, 0)
			return
		case head != nil && r.isDoomed(head):
			reset(backend)
			r.send(r.answers, piece{resets: true}, 0)
			return
		case !r.send(r.answers, piece{data: data}, 0):
			return
		}
	}
}

// deliver writes each piece of a pipe when it is due and the link is open. The channel closes when no more will arrive.
func (r *relay) deliver(from *pipe, to *net.TCPConn) <-chan struct{} {
	over := make(chan struct{})
	r.running.Go(func() {
		finish := sync.OnceFunc(func() { close(over) })
		defer finish()
		for {
			next, ok := from.take(r.ctx)
			switch {
			case !ok || !sleep(r.ctx, time.Until(next.due)) || !r.front.proxy.awaitOpen(r.ctx, from.link):
				return
			case next.resets:
				reset(to)
				r.end()
				return
			case next.data == nil:
				_ = to.CloseWrite()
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
