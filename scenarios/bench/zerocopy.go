package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brokerlab/brokerlab/workloads/load"
)

const zeroCopyMethod = "One broker holds a log of 16 KB batches in the page cache. A raw fetcher on one loopback connection reads " +
	"it from end to end, over and over, and drops the bytes, on Linux without copying them. It has one request in flight, as a consumer has. The copying " +
	"path is a second broker, started with --no-sendfile, which reads and writes 128 KiB at a time. The limit is a loop that " +
	"sends the first broker's segment file with sendfile, unasked and without a pause, to the same kind of reader. CPU is the " +
	"sender's alone: the broker's process, or the loop's thread. The targets are judged at 1 MiB, a consumer's default for one partition."

const (
	// consumerFetchBytes is the default of max.partition.fetch.bytes.
	consumerFetchBytes = 1 << 20
	largeFetchBytes    = 16 << 20
)

// transfer is what one sender did in one round.
type transfer struct {
	bytes        int64
	elapsed, cpu time.Duration
}

// sender sends the log for about as long as the window, in parts of at most partBytes.
type sender struct {
	name string
	send func(partBytes int, window time.Duration) (transfer, error)
}

func zeroCopySuite(ctx context.Context, s *session) (Suite, []Target, error) {
	suite := Suite{Method: zeroCopyMethod}
	logBytes := int64(256e6)
	windows := map[int]time.Duration{consumerFetchBytes: 5 * time.Second, largeFetchBytes: 800 * time.Millisecond}
	if s.Quick {
		logBytes = 64e6
		windows[consumerFetchBytes], windows[largeFetchBytes] = 400*time.Millisecond, 400*time.Millisecond
	}
	if err := requireRoom(s.dir, 2*logBytes); err != nil {
		return suite, nil, err
	}
	direct, err := s.startLog(ctx, logBytes, nil)
	if err != nil {
		return suite, nil, err
	}
	defer direct.close()
	copying, err := s.startLog(ctx, logBytes, nil, "--no-sendfile")
	if err != nil {
		return suite, nil, err
	}
	defer copying.close()
	senders := []sender{{"brokerlab", direct.sendLog}, {"brokerlab, copying", copying.sendLog}, {"bare sendfile", direct.sendBare}}

	var targets []Target
	for _, partBytes := range []int{consumerFetchBytes, largeFetchBytes} {
		window := windows[partBytes]
		c := Case{
			Name:     fmt.Sprintf("Fetches of %d MiB", partBytes>>20),
			Settings: []Setting{{"log", fmt.Sprintf("%d MB", logBytes/1e6)}, {"window", window.String()}},
		}
		s.progress("%s", c.Name)
		rounds, err := alternate(ctx, s.Rounds, senders, func(x sender) (transfer, error) { return x.send(partBytes, window) })
		if err != nil {
			return suite, targets, err
		}
		var rates, costs []Figure
		for i, x := range senders {
			rate := figureOf("throughput", "GB/s", rounds[i], func(t transfer) float64 { return float64(t.bytes) / 1e9 / t.elapsed.Seconds() })
			cost := figureOf("sender's CPU", "ms/GiB", rounds[i], func(t transfer) float64 { return t.cpu.Seconds() * 1e3 * (1 << 30) / float64(t.bytes) })
			c.Entries = append(c.Entries, Entry{Contender: x.name, Figures: []Figure{rate, cost}})
			rates, costs = append(rates, rate), append(costs, cost)
		}
		suite.Cases = append(suite.Cases, c)
		if partBytes == consumerFetchBytes {
			targets = append(targets,
				atLeast("Fetches of 1 MiB, bytes a second", "at least 0.9 of bare sendfile's", ratio(rates[0], rates[2]), 0.9),
				atMost("Fetches of 1 MiB, CPU per byte", "at most 1.2 times bare sendfile's", ratio(costs[0], costs[2]), 1.2))
		}
	}
	return suite, targets, nil
}

func (l *filledLog) sendLog(partBytes int, window time.Duration) (t transfer, err error) {
	step := int64(partBytes / len(l.batch))
	t.elapsed, t.cpu, err = l.timed(func() error {
		for start, next := time.Now(), int64(0); time.Since(start) < window; {
			count := min(step, l.batches-next)
			if err := l.fetch(next, count); err != nil {
				return err
			}
			t.bytes += count * int64(len(l.batch))
			next = (next + count) % l.batches
		}
		return nil
	})
	return t, err
}

// sendBare sends the log's only segment without the broker.
func (l *filledLog) sendBare(partBytes int, window time.Duration) (t transfer, err error) {
	segments, err := l.segments()
	if err != nil {
		return t, err
	}
	file, err := os.Open(segments[0])
	if err != nil {
		return t, err
	}
	defer file.Close()
	out, in, err := loopbackPair()
	if err != nil {
		return t, err
	}
	defer in.Close()

	start, sent := time.Now(), make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		before := threadCPU()
		err := sendfileLoop(int(out.Fd()), int(file.Fd()), l.sizeBytes(), partBytes, window)
		t.cpu = threadCPU() - before
		sent <- errors.Join(err, out.Close())
	}()
	for err == nil {
		if err = load.Discard(in, int64(partBytes)); err == nil {
			t.bytes += int64(partBytes)
		}
	}
	t.elapsed = time.Since(start)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	err = errors.Join(err, in.Close(), <-sent)
	return t, err
}

func sendfileLoop(socket, file int, fileBytes int64, partBytes int, window time.Duration) error {
	if err := unix.SetNonblock(socket, false); err != nil {
		return err
	}
	for start, position := time.Now(), int64(0); time.Since(start) < window; {
		offset := position // Only Linux advances it.
		n, err := unix.Sendfile(socket, file, &offset, int(min(int64(partBytes), fileBytes-position)))
		if err != nil && !errors.Is(err, unix.EINTR) {
			return fmt.Errorf("sendfile: %w", err)
		}
		position = (position + int64(max(n, 0))) % fileBytes
	}
	return nil
}

func loopbackPair() (out *os.File, in net.Conn, err error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	dialled, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return nil, nil, err
	}
	defer dialled.Close()
	if in, err = listener.Accept(); err != nil {
		return nil, nil, err
	}
	if out, err = dialled.(*net.TCPConn).File(); err != nil {
		return nil, nil, errors.Join(err, in.Close())
	}
	return out, in, nil
}

func threadCPU() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // It fails only on a bad argument.
	return time.Duration(now.Nano())
}
