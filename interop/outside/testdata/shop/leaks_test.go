package shop

import (
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"go.uber.org/goleak"
)

// forbidLeaks fails t if it ends with a goroutine, a descriptor, a port or a temporary file that it did not begin with.
// It looks at the whole process, so t must not be parallel, though its subtests may be.
func forbidLeaks(t *testing.T) {
	// The collector closes forgotten files and sockets, and would hide them. So it runs only between tests.
	runtime.GC()
	percent := debug.SetGCPercent(-1)
	t.Cleanup(func() { debug.SetGCPercent(percent) })

	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	startPoller(t)
	goroutines, descriptors := goleak.IgnoreCurrent(), openDescriptors(t)

	t.Cleanup(func() {
		// This comes first because it waits for goroutines that are ending, which may yet close something.
		goleak.VerifyNone(t, goroutines)
		for _, fd := range openDescriptors(t) {
			if !slices.Contains(descriptors, fd) {
				t.Errorf("leaked %s", describe(fd))
			}
		}
		for _, name := range list(t, temporary) {
			t.Errorf("leaked the temporary file %s", name)
		}
	})
}

// startPoller makes the runtime open the descriptors that it keeps for good once it has seen a socket.
func startPoller(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
}

func openDescriptors(t *testing.T) []int {
	var open []int
	for _, name := range list(t, "/dev/fd") {
		// The listing includes the descriptor that it was read through, which is closed by now.
		if fd, err := strconv.Atoi(name); err == nil && syscall.Fstat(fd, new(syscall.Stat_t)) == nil {
			open = append(open, fd)
		}
	}
	return open
}

// describe names a socket by its port. Only a descriptor holds a port, whether it listens, is connected or is merely
// bound, so this finds them all without racing other processes for a port that has been given back.
func describe(fd int) string {
	addr, _ := syscall.Getsockname(fd)
	if addr, ok := addr.(*syscall.SockaddrInet4); ok {
		return "port " + strconv.Itoa(addr.Port)
	}
	target, _ := os.Readlink("/dev/fd/" + strconv.Itoa(fd))
	return "descriptor " + strconv.Itoa(fd) + " " + target
}

func list(t *testing.T, dir string) []string {
	folder, err := os.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	if err != nil {
		t.Fatal(err)
	}
	return names
}
