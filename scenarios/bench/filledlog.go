package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brokerlab/brokerlab/cluster/launch"
	"github.com/brokerlab/brokerlab/workloads/load"
)

const (
	loneTopic = "bench"
	// A log's batches are of about 16 KB.
	logBatchRecords, logRecordBytes = 16, 1000
	// spareDiskBytes is left for indexes, and for whatever else uses the disk.
	spareDiskBytes = 500e6
)

func requireRoom(dir string, bytes int64) error {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return fmt.Errorf("cannot tell how much room %s has: %w", dir, err)
	}
	if free := int64(disk.Bavail * uint64(disk.Bsize)); free < bytes+spareDiskBytes {
		return fmt.Errorf("it needs %s of disk and %s has %s free: set TMPDIR to a folder with more room, or choose the quick form",
			gigabytes(bytes+spareDiskBytes), filepath.Dir(dir), gigabytes(free))
	}
	return nil
}

func gigabytes(bytes int64) string { return fmt.Sprintf("%.3g GB", float64(bytes)/1e9) }

// loneBroker is a one-node cluster of brokerlab, in a folder of its own.
type loneBroker struct {
	*launch.Process
	addr, dir string
}

func (s *session) startEmptyBroker(ctx context.Context, args ...string) (*loneBroker, error) {
	dir, err := os.MkdirTemp(s.dir, "broker-")
	if err != nil {
		return nil, err
	}
	started, err := launch.StartCluster(ctx, launch.ClusterSpec{Program: launch.Brokerlab(s.Binary).WithArgs(args...), Nodes: 1, Dir: dir})
	if err != nil {
		return nil, err
	}
	return &loneBroker{started.Processes()[0], started.Bootstrap()[0], dir}, nil
}

// startLoneBroker also makes loneTopic.
func (s *session) startLoneBroker(ctx context.Context, partitions int, topicConfig map[string]string, args ...string) (*loneBroker, error) {
	b, err := s.startEmptyBroker(ctx, args...)
	if err != nil {
		return nil, err
	}
	if err := load.CreateTopic(ctx, b.cluster(), loneTopic, partitions, 1, topicConfig); err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func (b *loneBroker) cluster() load.Cluster { return load.Cluster{Bootstrap: []string{b.addr}} }

func (b *loneBroker) close() {
	b.Kill()
	_ = os.RemoveAll(b.dir) // The session tries again, and reports a failure.
}

// timed says how long work took, and how much CPU time the broker used meanwhile.
func (b *loneBroker) timed(work func() error) (elapsed, cpu time.Duration, err error) {
	before, err := b.Usage()
	if err != nil {
		return 0, 0, err
	}
	start := time.Now()
	if err := work(); err != nil {
		return 0, 0, err
	}
	elapsed = time.Since(start)
	after, err := b.Usage()
	return elapsed, after.CPU - before.CPU, err
}

// filledLog is a broker with one partition, whose batches are all alike.
type filledLog struct {
	*loneBroker
	conn    *load.Conn
	batch   load.Batch
	batches int64
}

func (s *session) startLog(ctx context.Context, bytes int64, topicConfig map[string]string, args ...string) (*filledLog, error) {
	b, err := s.startLoneBroker(ctx, 1, topicConfig, args...)
	if err != nil {
		return nil, err
	}
	l := &filledLog{loneBroker: b, batch: logBatch()}
	if l.conn, err = load.Dial(ctx, b.addr, loneTopic, 0); err != nil {
		b.close()
		return nil, err
	}
	if err := l.fill(bytes); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func logBatch() load.Batch { return load.NewBatch(logBatchRecords, logRecordBytes) }

func (l *filledLog) close() {
	l.conn.Close()
	l.loneBroker.close()
}

func (l *filledLog) sizeBytes() int64 { return l.batches * int64(len(l.batch)) }

func (l *filledLog) segments() ([]string, error) {
	dir := filepath.Join(l.DataDir(), loneTopic+"-0")
	entries, err := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".log" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}

// fill grows the log to a size and syncs it, so that writing back disturbs no measurement.
func (l *filledLog) fill(bytes int64) error {
	if missing := bytes/int64(len(l.batch)) - l.batches; missing > 0 {
		if err := l.append(missing); err != nil {
			return err
		}
	}
	paths, err := l.segments()
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return err
}

func (l *filledLog) append(count int64) error {
	end, err := l.conn.Append(l.batch, int(count))
	l.batches += count
	if want := l.batches * logBatchRecords; err == nil && end != want {
		return fmt.Errorf("the log ends at offset %d after %d records", end, want)
	}
	return err
}

// fetch asks for some batches of one segment, and fails unless just those come.
func (l *filledLog) fetch(first, count int64) error {
	return fetchExactly(l.conn, first*logBatchRecords, int(count)*len(l.batch))
}

func fetchExactly(conn *load.Conn, offset int64, bytes int) error {
	fetched, err := conn.Fetch(offset, bytes)
	if err == nil && fetched.Bytes != int64(bytes) {
		return fmt.Errorf("a fetch at offset %d brought %d bytes instead of %d", offset, fetched.Bytes, bytes)
	}
	return err
}

// restart stops the broker gracefully, and times it from its next start to its first acknowledged append.
func (l *filledLog) restart(ctx context.Context) (time.Duration, error) {
	l.conn.Close()
	if err := l.Stop(ctx); err != nil {
		return 0, err
	}
	start := time.Now()
	if err := l.Start(ctx); err != nil {
		return 0, err
	}
	if err := l.AwaitServing(ctx); err != nil {
		return 0, err
	}
	conn, err := load.Dial(ctx, l.addr, loneTopic, 0)
	if err != nil {
		return 0, err
	}
	l.conn = conn
	err = l.append(1)
	return time.Since(start), err
}
