package quorum

import (
	"errors"
	"fmt"
	"io/fs"
	"path"

	pb "go.etcd.io/raft/v3/raftpb"

	"github.com/brokerlab/brokerlab/internal/host"
)

const walName = "quorum.wal"

// wal writes updates to one file, a frame at a time, and syncs each frame before it begins the next. Updates that
// arrive meanwhile share the next frame; raft's limits on what is unacknowledged bound them.
type wal struct {
	skipSync bool
	host     host.Host
	name     string
	// file belongs to the running job, if there is one.
	file    host.File
	next    walWrite
	running *walWrite
}

type walWrite struct {
	updates []byte
	// replaces means that the updates stand for the whole file.
	replaces bool
	waiters  []func()
}

// openWAL reads the updates of an earlier incarnation. The first write must be a replace.
func openWAL(h host.Host, dir string, done func(*wal, []*pb.Message)) {
	w := &wal{host: h, name: path.Join(dir, walName)}
	disk := h.Disk()
	var updates []*pb.Message
	var err error
	h.Background(func() {
		if updates, err = loadWAL(disk, w.name); err == nil {
			err = disk.Restrict(dir) // The log holds users' credentials.
		}
	}, func() {
		if err != nil {
			h.Exit(fmt.Errorf("reading the metadata log %s: %w", w.name, err))
			return
		}
		done(w, updates)
	})
}

func loadWAL(disk host.Disk, name string) ([]*pb.Message, error) {
	data, err := host.ReadFile(disk, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, makeDurableDir(disk, path.Dir(name))
	}
	if err != nil {
		return nil, err
	}
	return decodeWAL(data)
}

// makeDurableDir syncs every folder above dir, since any of them may be new. One that the node may not read is not.
func makeDurableDir(disk host.Disk, dir string) error {
	if err := disk.MkdirAll(dir); err != nil {
		return err
	}
	for parent := path.Dir(dir); parent != dir; dir, parent = parent, path.Dir(parent) {
		if err := disk.SyncDir(parent); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func (w *wal) append(update *pb.Message) {
	w.next.updates = appendMessages(w.next.updates, update)
	w.write()
}

// replace swaps the file, atomically, for one that holds only state, which must cover every earlier update.
func (w *wal) replace(state *pb.Message) {
	w.next.updates, w.next.replaces = appendMessages(nil, state), true
	w.write()
}

// whenDurable runs fn once all that was given so far is on the disk, which may be at once. Calls keep their order.
func (w *wal) whenDurable(fn func()) {
	switch {
	case len(w.next.updates) > 0:
		w.next.waiters = append(w.next.waiters, fn)
	case w.running != nil:
		w.running.waiters = append(w.running.waiters, fn)
	default:
		fn()
	}
}

func (w *wal) write() {
	if w.running != nil || len(w.next.updates) == 0 {
		return
	}
	job := w.next
	w.running, w.next = &job, walWrite{}
	disk, updates, replaces := w.host.Disk(), job.updates, job.replaces
	var err error
	// Every decision of the cluster waits for this, on a node that may be syncing thousands of partitions.
	w.host.Urgently(func() {
		if replaces {
			err = w.replaceFile(disk, updates)
		} else if err = w.file.Append(appendFrame(nil, updates)); err == nil && !w.skipSync {
			err = w.file.Sync()
		}
	}, func() {
		if err != nil {
			w.host.Exit(fmt.Errorf("writing the metadata log %s: %w", w.name, err))
			return
		}
		// A waiter may add waiters.
		for len(job.waiters) > 0 {
			waiter := job.waiters[0]
			job.waiters = job.waiters[1:]
			waiter()
		}
		w.running = nil
		w.write()
	})
}

func (w *wal) replaceFile(disk host.Disk, updates []byte) (err error) {
	if w.file != nil {
		w.file.Close()
	}
	if err := host.ReplaceFile(disk, w.name, appendFrame(walHeader(), updates)); err != nil {
		return err
	}
	w.file, err = disk.Open(w.name)
	return err
}
