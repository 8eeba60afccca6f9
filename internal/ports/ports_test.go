package ports

import (
	"errors"
	"net"
	"syscall"
	"testing"
)

func hold(t *testing.T) *net.TCPAddr {
	t.Helper()
	addr, release, err := Hold("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	return addr
}

func TestAHeldPortRefusesCallersAndTakesAListener(t *testing.T) {
	addr := hold(t).String()
	for range 2 {
		if _, err := net.Dial("tcp", addr); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Fatalf("dialling a held port: %v", err)
		}
		l, err := Listen(addr)
		if err != nil {
			t.Fatal(err)
		}
		if _, _, err := Hold(addr); !errors.Is(err, syscall.EADDRINUSE) {
			t.Fatalf("holding a port that has a listener: %v", err)
		}
		_ = l.Close()
	}
}

// Were the ports merely closed, about ten of these listeners would get one of them.
func TestHeldPortsAreNotPickedAsFree(t *testing.T) {
	held := map[int]bool{}
	for range 50 {
		held[hold(t).Port] = true
	}
	for range 2000 {
		l, err := Listen("127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		caller, err := net.DialTCP("tcp", nil, l.Addr().(*net.TCPAddr))
		if err != nil {
			t.Fatal(err)
		}
		reset(caller)
		_ = l.Close()
		if held[l.Addr().(*net.TCPAddr).Port] || held[caller.LocalAddr().(*net.TCPAddr).Port] {
			t.Fatalf("%s or %s is held", l.Addr(), caller.LocalAddr())
		}
	}
}
