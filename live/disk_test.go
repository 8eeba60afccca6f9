package live

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
)

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	check(t, err)
	if string(got) != want {
		t.Fatalf("%s holds %d bytes %.20q, want %d bytes %.20q", path, len(got), got, len(want), want)
	}
}

func expectHandle(t *testing.T, file host.File, want string) {
	t.Helper()
	got, err := host.Range{File: file, Length: int(file.Size())}.Read()
	check(t, err)
	if string(got) != want {
		t.Fatalf("read %q, want %q", got, want)
	}
}

func TestManyFilesShareAFewDescriptorsAndFollowTheirFolder(t *testing.T) {
	r, dir := newRig(t, Options{MaxOpenFiles: 4}), t.TempDir()
	disk := r.host.Disk()
	check(t, disk.MkdirAll(dir+"/old"))
	files := []host.File{r.create(dir+"/old/0", []byte("0"))}
	before := openDescriptors(t) - 1
	for i := 1; i < 50; i++ {
		files = append(files, r.create(fmt.Sprint(dir, "/old/", i), fmt.Append(nil, i)))
	}
	check(t, disk.Rename(dir+"/old", dir+"/new"))
	for i, file := range files {
		check(t, file.Append([]byte("!")))
		expectFile(t, fmt.Sprint(dir, "/new/", i), fmt.Sprint(i, "!"))
	}
	if used := openDescriptors(t) - before; used > 4 {
		t.Fatalf("50 files use %d descriptors", used)
	}
}

func TestAHandleKeepsItsBytesWhenItsNameGoesToAnotherFile(t *testing.T) {
	r, path := newRig(t, Options{MaxOpenFiles: 1}), t.TempDir()+"/file"
	first := r.create(path, []byte("first"))
	second := r.create(path, []byte("second"))
	check(t, host.ReplaceFile(r.host.Disk(), path, []byte("third")))
	expectHandle(t, first, "first")
	expectHandle(t, second, "second")
	expectFile(t, path, "third")
}

func TestAPowerLossKeepsOnlyWhatWasSynced(t *testing.T) {
	r, dir := newRig(t, Options{}), t.TempDir()
	long := string(pattern(3 << 20))
	partly := r.create(dir+"/partly", []byte(long))
	check(t, partly.Sync())
	check(t, partly.Append([]byte("lost")))
	cut := r.create(dir+"/cut", []byte("kept, then cut"))
	check(t, cut.Sync())
	check(t, cut.Truncate(4))
	check(t, cut.Append([]byte("lost")))
	r.create(dir+"/before", []byte("lost")).Close()
	check(t, r.host.Disk().Rename(dir+"/before", dir+"/renamed"))

	r.Kill() // The page cache, and what is dirty in it, outlives a node.
	r.boot()
	r.PowerLoss()
	expectFile(t, dir+"/partly", long)
	expectFile(t, dir+"/cut", "kept")
	expectFile(t, dir+"/renamed", "")
}

func TestAFullDiskRefusesTheNodesWritesOnly(t *testing.T) {
	r, dir := newRig(t, Options{}), t.TempDir()
	file := r.create(dir+"/log", []byte("a"))
	r.SetDiskFull(true)
	if err := file.Append([]byte("b")); !errors.Is(err, host.ErrDiskFull) {
		t.Fatalf("got %v", err)
	}
	check(t, host.ReplaceFile(r.Disk(), dir+"/outside", []byte("x")))
	r.SetDiskFull(false)
	check(t, file.Append([]byte("c")))
	expectHandle(t, file, "ac")
}

func TestAKillCutsShortAWriteToASlowDisk(t *testing.T) {
	r, path := newRig(t, Options{}), t.TempDir()+"/log"
	file, started := r.create(path, []byte("a")), make(chan struct{})
	r.SetDiskDelay(time.Hour)
	r.Post(func() {
		close(started)
		_ = file.Append([]byte("b"))
	})
	<-started
	r.Close()
	expectFile(t, path, "a")
}

func TestListingFlippingAndMissingPaths(t *testing.T) {
	r, dir := newRig(t, Options{}), t.TempDir()
	disk := r.host.Disk()
	file := r.create(dir+"/b", []byte("abc"))
	check(t, disk.MkdirAll(dir+"/a/deep"))
	entries, err := disk.List(dir)
	check(t, err)
	if want := []host.DirEntry{{Name: "a", IsDir: true}, {Name: "b", Size: 3}}; !slices.Equal(entries, want) {
		t.Fatalf("got %v, want %v", entries, want)
	}
	check(t, r.FlipByte(dir+"/b", 1))
	expectHandle(t, file, "a\x9dc")
	check(t, disk.Remove(dir+"/missing"))
	if _, err := disk.Open(dir + "/missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got %v", err)
	}
}

func TestAFolderHasOneHolderAtATime(t *testing.T) {
	dir := t.TempDir() + "/data"
	unlock, err := LockFolder(dir)
	check(t, err)
	if _, err := LockFolder(dir); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Fatalf("got %v", err)
	}
	unlock()
	unlock, err = LockFolder(dir)
	check(t, err)
	unlock()
}

func TestAPowerLossSparesWhatWritebackHasReached(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		machine := NewMachine("m", Options{})
		defer machine.Close()
		write := func(file host.File, text string) {
			if err := file.Append([]byte(text)); err != nil {
				t.Fatal(err)
			}
		}
		files := map[string]host.File{}
		for _, name := range []string{"idle", "busy", "young"} {
			file, err := machine.Disk().Create(filepath.Join(dir, name))
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			files[name] = file
		}
		write(files["idle"], "old")
		write(files["busy"], "old")
		time.Sleep(29 * time.Second) // The bubble's clock jumps.
		write(files["busy"], ", with it")
		write(files["young"], "new")
		time.Sleep(2 * time.Second)
		write(files["busy"], ", after it")
		machine.PowerLoss()
		for name, want := range map[string]string{"idle": "old", "busy": "old, with it", "young": ""} {
			if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
				t.Errorf("%s holds %q, want %q", name, got, want)
			}
		}
	})
}

// The cost must not grow with the files that the machine knows.
func BenchmarkRenamingAFolder(b *testing.B) {
	for _, others := range []int{100, 10_000} {
		b.Run(fmt.Sprint(others, " other files"), func(b *testing.B) {
			r, dir := newRig(b, Options{MaxOpenFiles: 16}), b.TempDir()
			for i := range others {
				r.create(fmt.Sprint(dir, "/", i), nil)
			}
			from, to := dir+"/a", dir+"/b"
			check(b, r.host.Disk().MkdirAll(from))
			r.create(from+"/0", nil)
			for b.Loop() {
				check(b, r.host.Disk().Rename(from, to))
				from, to = to, from
			}
		})
	}
}
