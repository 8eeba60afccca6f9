package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/brokerlab/brokerlab/internal/ports"
)

// retryInterval is how often a front that cannot serve tries again.
const retryInterval = 10 * time.Millisecond

// front stands for one listener. It listens only while the backend does, so that callers are refused by a dead node.
type front struct {
	proxy   *Proxy
	machine string
	addr    net.Addr
	// told means that the backend's owner says when it comes and goes. While it is gone, backend is empty.
	told bool

	mu       sync.Mutex
	backend  string
	listener *net.TCPListener
	// introduced has the machines behind the connections that Transport made to this listener, by their addresses.
	introduced map[string]string
}

// Front listens on addr, whose port may be 0, for the callers of a machine's listener at backend. The backend need
// not be up. While it is down the front refuses connections, and it follows the backend's return within 10 ms.
func (p *Proxy) Front(machine, addr, backend string) (publicAddr string, err error) {
	if _, err := net.ResolveTCPAddr("tcp", backend); err != nil {
		return "", fmt.Errorf("backend of %s: %w", machine, err)
	}
	f := &front{proxy: p, machine: machine, backend: backend}
	if err := f.listen(addr); err != nil {
		return "", fmt.Errorf("front of %s: %w", machine, err)
	}
	f.addr = f.listener.Addr()
	release, err := ports.Keep(f.listener)
	if err != nil {
		f.refuse()
		return "", fmt.Errorf("front of %s: %w", machine, err)
	}
	f.checkBackend()

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		f.refuse()
		release()
		return "", fmt.Errorf("front of %s: %w", machine, net.ErrClosed)
	}
	p.fronts[f.addr.String()] = f
	p.running.Go(f.serve)
	p.running.Go(func() {
		<-p.ctx.Done()
		f.refuse()
		release()
	})
	return f.addr.String(), nil
}

func (f *front) listen(addr string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.proxy.ctx.Err() != nil {
		return net.ErrClosed
	}
	l, err := ports.Listen(addr)
	if err == nil {
		f.listener, f.introduced = l, map[string]string{}
	}
	return err
}

func (f *front) refuse() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.listener != nil {
		_ = f.listener.Close()
	}
}

// serve is the only caller of listen once the front is up, so it reads what listen sets without the lock.
func (f *front) serve() {
	for {
		f.acceptAll(f.listener, f.introduced)
		if !sleep(f.proxy.ctx, retryInterval) {
			return
		}
		if f.checkBackend() {
			_ = f.listen(f.addr.String()) // a failure leaves the closed listener, and so another try
		}
	}
}

// dialBackend passes a refusal on to later callers.
func (f *front) dialBackend(ctx context.Context) (*net.TCPConn, error) {
	backend := f.currentBackend()
	if backend == "" {
		return nil, f.errGone()
	}
	conn, err := dial(ctx, backend)
	switch {
	case err == nil && f.currentBackend() != backend: // The port may be somebody else's by now.
		reset(conn)
		return nil, f.errGone()
	case errors.Is(err, syscall.ECONNREFUSED) && !f.told:
		f.refuse()
	}
	return conn, err
}

// checkBackend gives up soon, since a paused backend whose backlog is full does not answer at all.
func (f *front) checkBackend() (up bool) {
	if f.told {
		return f.currentBackend() != ""
	}
	ctx, cancel := context.WithTimeout(f.proxy.ctx, time.Second)
	defer cancel()
	conn, err := f.dialBackend(ctx)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

func (f *front) introduce(addr, machine string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.introduced != nil {
		f.introduced[addr] = machine
	}
}

// recognize forgets an introduction as it returns it. The caller must have sent or closed, or it may be yet to come.
func (f *front) recognize(caller net.Conn, introduced map[string]string) (machine string, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	addr := caller.RemoteAddr().String()
	machine, ok = introduced[addr]
	delete(introduced, addr)
	return machine, ok
}

func dial(ctx context.Context, addr string) (*net.TCPConn, error) {
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return conn.(*net.TCPConn), nil
}

func reset(conn *net.TCPConn) {
	_ = conn.SetLinger(0)
	_ = conn.Close()
}
