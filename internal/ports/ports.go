// Package ports keeps a port for a listener that comes and goes.
//
// A port is held by an idle connection that was accepted on it. Callers are refused while nobody listens, a listener
// that asks for the port by number gets it, and Linux passes it over when it picks a free one. macOS might pick it for
// another listener, but only after going round all the others. A socket that is only bound would leave callers
// hanging there.
package ports

import (
	"context"
	"net"
	"syscall"
)

// Listen binds a TCP address.
func Listen(addr string) (*net.TCPListener, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	l, err := config.Listen(context.Background(), "tcp", addr)
	if err != nil {
		return nil, err
	}
	return l.(*net.TCPListener), nil
}

// Hold takes an address, whose port may be 0, and leaves nobody listening on it.
func Hold(addr string) (held *net.TCPAddr, release func(), err error) {
	l, err := Listen(addr)
	if err != nil {
		return nil, nil, err
	}
	defer closeNow(l)
	release, err = Keep(l)
	return l.Addr().(*net.TCPAddr), release, err
}

// Keep holds the port of a listener that nobody accepts from yet.
func Keep(l *net.TCPListener) (release func(), err error) {
	dialled, err := net.DialTCP("tcp", nil, l.Addr().(*net.TCPAddr))
	if err != nil {
		return nil, err
	}
	for {
		accepted, err := l.AcceptTCP()
		if err != nil {
			reset(dialled)
			return nil, err
		}
		if accepted.RemoteAddr().String() == dialled.LocalAddr().String() {
			return func() { reset(accepted); reset(dialled) }, nil
		}
		reset(accepted)
	}
}

// closeNow stops a listener even if a child process, between its fork and its exec, has a copy of the descriptor.
func closeNow(l *net.TCPListener) {
	if raw, err := l.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RDWR) })
	}
	_ = l.Close()
}

// reset leaves nothing in TIME_WAIT.
func reset(conn *net.TCPConn) {
	_ = conn.SetLinger(0)
	_ = conn.Close()
}
