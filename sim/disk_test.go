package sim_test

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/sim"
)

func write(t *testing.T, disk host.Disk, name, text string) host.File {
	t.Helper()
	file, err := disk.Create(name)
	must(t, err)
	must(t, file.Append([]byte(text)))
	return file
}

// dump lists every file under a folder with its contents, and shows a zero byte as a dot.
func dump(t *testing.T, disk host.Disk, dir string) string {
	entries, err := disk.List(dir)
	must(t, err)
	var items []string
	for _, entry := range entries {
		if entry.IsDir {
			items = append(items, entry.Name+"/{"+dump(t, disk, dir+"/"+entry.Name)+"}")
			continue
		}
		data, err := host.ReadFile(disk, dir+"/"+entry.Name)
		must(t, err)
		items = append(items, entry.Name+"="+strings.ReplaceAll(string(data), "\x00", "."))
	}
	return strings.Join(items, " ")
}

// expectOutcomes runs a job on many seeds, cuts the power at a time that depends on the seed, and compares the set of
// disks that are left.
func expectOutcomes(t *testing.T, cutAt func(seed uint64) time.Duration, job func(host.Disk), want ...string) {
	t.Helper()
	outcomes := map[string]bool{}
	for seed := range uint64(600) {
		w := sim.NewWorld(sim.Options{Seed: seed})
		m := w.Machine("a")
		write(t, m.Disk(), "f", "old")
		m.Start(host.Process{Boot: func(h host.Host) { h.Background(func() { job(h.Disk()) }, func() {}) }})
		w.RunFor(cutAt(seed))
		m.PowerLoss()
		left := dump(t, m.Disk(), "/")
		outcomes[left] = true
		m.PowerLoss()
		if again := dump(t, m.Disk(), "/"); again != left {
			t.Fatalf("a second power loss turned %q into %q", left, again)
		}
	}
	slices.Sort(want)
	if got := slices.Sorted(maps.Keys(outcomes)); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func after(d time.Duration) func(uint64) time.Duration {
	return func(uint64) time.Duration { return d }
}

func open(t *testing.T, disk host.Disk) host.File {
	file, err := disk.Open("f")
	must(t, err)
	return file
}

func TestAPowerLossTearsOnlyTheUnsyncedTail(t *testing.T) {
	expectOutcomes(t, after(time.Second), func(disk host.Disk) {
		file := open(t, disk)
		must(t, errors.Join(file.Append([]byte("S")), file.Sync(), file.Append([]byte("xy"))))
	}, "f=oldS", "f=oldSx", "f=oldSxy", "f=oldS.", "f=oldSx.", "f=oldS..", "f=oldS.y")
}

func TestWritebackMakesOldChangesDurable(t *testing.T) {
	job := func(disk host.Disk) { write(t, disk, "g", "x") }
	expectOutcomes(t, after(29*time.Second), job, "f=old", "f=old g=", "f=old g=.", "f=old g=x")
	expectOutcomes(t, after(31*time.Second), job, "f=old g=x")
}

func TestAFoldersChangesSurviveInOrder(t *testing.T) {
	expectOutcomes(t, after(time.Second), func(disk host.Disk) {
		must(t, errors.Join(write(t, disk, "g", "new").Sync(), disk.Remove("f"), disk.Rename("g", "h")))
	}, "f=old", "f=old g=new", "g=new", "h=new")
}

func TestARenameBetweenFoldersIsAtomic(t *testing.T) {
	expectOutcomes(t, after(time.Second), func(disk host.Disk) {
		must(t, errors.Join(disk.MkdirAll("d"), disk.Rename("f", "d/f")))
	}, "f=old", "d/{} f=old", "d/{f=old}")
	expectOutcomes(t, after(time.Second), func(disk host.Disk) {
		must(t, errors.Join(disk.MkdirAll("d"), disk.Rename("f", "d/f"), disk.SyncDir("d")))
	}, "d/{f=old}")
}

func TestAnUnsyncedTruncationMayBeUndone(t *testing.T) {
	expectOutcomes(t, after(time.Second), func(disk host.Disk) {
		file := open(t, disk)
		must(t, errors.Join(file.Truncate(1), file.Append([]byte("x"))))
	}, "f=old", "f=o", "f=o.", "f=ox")
	expectOutcomes(t, after(time.Second), func(disk host.Disk) {
		file := open(t, disk)
		must(t, errors.Join(file.Truncate(1), file.Sync()))
	}, "f=o")
}

func TestACrashCanLandAnywhereInReplaceFile(t *testing.T) {
	anyTime := func(seed uint64) time.Duration { return time.Duration(seed) * 5 * time.Microsecond }
	expectOutcomes(t, anyTime, func(disk host.Disk) { _ = host.ReplaceFile(disk, "f", []byte("N")) },
		"f=old", "f=old f.tmp=", "f=old f.tmp=.", "f=old f.tmp=N", "f=N")
}

func TestSyncCoversOnlyWhatWasThereWhenItBegan(t *testing.T) {
	sizes := map[int64]bool{}
	for seed := range uint64(50) {
		r := newRig(t, sim.Options{Seed: seed})
		write(t, r.Machine("a").Disk(), "f", "")
		r.boot("a", func(h host.Host) {
			file := open(t, h.Disk())
			must(t, file.Append([]byte("1")))
			h.Background(func() { must(t, file.Sync()) }, func() {})
			h.After(ms/4, func() { must(t, file.Append([]byte("2"))) })
		})
		r.RunFor(time.Second)
		r.Machine("a").PowerLoss()
		sizes[open(t, r.Machine("a").Disk()).Size()] = true
	}
	if !maps.Equal(sizes, map[int64]bool{1: true, 2: true}) {
		t.Errorf("sizes left: %v", sizes)
	}
}

func TestAKillKeepsThePageCacheAndAFlipDamagesIt(t *testing.T) {
	r := newRig(t, sim.Options{})
	m := r.Machine("a")
	r.boot("a", func(h host.Host) { write(t, h.Disk(), "f", "a\xffc") })
	r.RunFor(ms)
	m.Kill()
	must(t, m.FlipByte("f", 1))
	if got := dump(t, m.Disk(), "/"); got != "f=a.c" {
		t.Errorf("the disk holds %q", got)
	}
	if m.FlipByte("f", 3) == nil || !errors.Is(m.FlipByte("g", 0), fs.ErrNotExist) {
		t.Error("flipped a byte that does not exist")
	}
}

func TestAFullDiskFailsWritesButNotRemovals(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.Machine("a").SetDiskFull(true)
	write(t, r.Machine("a").Disk(), "f", "the operator's view never faults")
	r.boot("a", func(h host.Host) {
		_, err := h.Disk().Create("g")
		r.note("%v", err)
		r.note("%v", h.Disk().MkdirAll("d"))
		r.note("%v", errors.Is(open(t, h.Disk()).Append([]byte("x")), host.ErrDiskFull))
		h.Background(func() { err = h.Disk().Remove("f") }, func() { r.note("removed: %v", err) })
	})
	r.expect(time.Second, "0ms create g: no space left on device", "0ms mkdir d: no space left on device", "0ms true",
		"0ms removed: <nil>")
}

func TestASlowDiskHoldsUpANodeInATurnButNotInAJob(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.Machine("a").SetDiskDelay(100 * ms)
	r.boot("a", func(h host.Host) {
		h.After(ms, func() { r.note("held up") })
		file := write(t, h.Disk(), "f", "x")
		r.note("the turn has taken %v", h.Now())
		h.Background(func() { must(t, file.Append([]byte("y"))) }, func() { r.note("job done") })
		h.After(50*ms, func() { r.note("on time") })
	})
	r.expect(time.Second, "0ms the turn has taken 100ms", "100ms held up", "150ms on time", "200ms job done")
}
