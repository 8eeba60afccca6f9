// Package scratch keeps track of what the process must not leave behind, such as temporary folders and child
// processes, so that even an exit which skips the deferred calls can clear it away.
package scratch

import (
	"container/list"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

var (
	mu sync.Mutex
	// pending holds a func() for each thing to clear away, oldest first.
	pending list.List
)

// OnExit has Exit call fn, unless forget is called first.
func OnExit(fn func()) (forget func()) {
	mu.Lock()
	defer mu.Unlock()
	entry := pending.PushBack(fn)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		pending.Remove(entry)
	}
}

// Exit clears everything away, the newest first, and ends the process. Nothing can be added meanwhile.
func Exit(status int) {
	mu.Lock()
	for entry := pending.Back(); entry != nil; entry = entry.Prev() {
		entry.Value.(func())()
	}
	os.Exit(status)
}

// Dir makes a temporary folder, and returns its absolute path and the function that removes it.
func Dir(prefix string) (dir string, remove func() error, err error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", nil, err
	}
	dir = filepath.Join(parent, prefix+strings.ToLower(rand.Text()[:10]))
	forget := OnExit(func() {
		// Its users may still be writing, and under another name it is out of their reach.
		_ = os.Rename(dir, dir+".gone")
		_, _ = os.RemoveAll(dir+".gone"), os.RemoveAll(dir)
	})
	if err := os.Mkdir(dir, 0o700); err != nil {
		forget()
		return "", nil, err
	}
	return dir, func() error {
		defer forget()
		return os.RemoveAll(dir)
	}, nil
}
