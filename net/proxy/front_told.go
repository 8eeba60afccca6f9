package proxy

import (
	"errors"
	"fmt"
	"net"
	"sync"
)

// Relay is Front for a listener in this process, whose owner says when it comes and goes, so that nothing is polled.
// It listens on addr until stop is called, which must be before backend is closed. It may then be called again for
// the same machine and address, with another backend. Holding the port in between is up to the caller.
func (p *Proxy) Relay(machine string, addr *net.TCPAddr, backend string) (stop func(), err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return nil, net.ErrClosed
	}
	f := p.fronts[addr.String()]
	if f == nil {
		f = &front{proxy: p, machine: machine, addr: addr, told: true}
		p.fronts[addr.String()] = f
		p.running.Go(func() {
			<-p.ctx.Done()
			f.refuse()
		})
	}
	if err := f.listen(addr.String()); err != nil {
		return nil, err
	}
	f.setBackend(backend)
	listener, introduced := f.listener, f.introduced
	p.running.Go(func() { f.acceptAll(listener, introduced) })
	return func() {
		f.setBackend("")
		_ = listener.Close()
	}, nil
}

// IsCut reports whether what one machine sends to another is held back at present.
func (p *Proxy) IsCut(from, to string) bool {
	now, _ := p.faultsOn(link{from, to})
	return now.cuts > 0
}

// acceptAll returns once the listener is closed.
func (f *front) acceptAll(listener *net.TCPListener, introduced map[string]string) {
	f.proxy.acceptAll(listener, &f.proxy.running, func(caller *net.TCPConn) { f.relay(caller, introduced) })
}

func (p *Proxy) acceptAll(listener *net.TCPListener, running *sync.WaitGroup, serve func(*net.TCPConn)) {
	for {
		caller, err := listener.AcceptTCP()
		if err == nil {
			running.Go(func() { serve(caller) })
		} else if errors.Is(err, net.ErrClosed) || !sleep(p.ctx, retryInterval) {
			return
		}
	}
}

func (f *front) setBackend(addr string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.backend = addr
}

func (f *front) currentBackend() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.backend
}

func (f *front) errGone() error {
	return fmt.Errorf("%s no longer listens: %w", f.machine, net.ErrClosed)
}
