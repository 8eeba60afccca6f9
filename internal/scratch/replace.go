package scratch

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// File is a name in a folder, and what writes its contents.
type File struct {
	Name  string
	Write func(io.Writer) error
}

// JSON is a file that holds a result, indented.
func JSON[Result any](name string, r Result) File {
	return File{Name: name, Write: func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(r)
	}}
}

// Replace writes files in a folder, which it makes if need be. They take the place of earlier ones only once all of
// them are whole and on the disk, so a failure leaves what was there.
func Replace(dir string, files ...File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	drafts := make([]string, len(files))
	for i, file := range files {
		drafts[i] = draftName(dir)
		discard := func() { _ = os.Remove(drafts[i]) } // It is gone already if all went well.
		defer OnExit(discard)()
		defer discard()
		if err := writeDraft(drafts[i], file.Write); err != nil {
			if failure, ok := errors.AsType[*fs.PathError](err); ok {
				err = failure.Err // The draft's name would mean nothing to the reader.
			}
			return fmt.Errorf("cannot write %s: %w", filepath.Join(dir, file.Name), err)
		}
	}
	mu.Lock() // so that Exit does not come between two of them
	defer mu.Unlock()
	for i, file := range files {
		if err := os.Rename(drafts[i], filepath.Join(dir, file.Name)); err != nil {
			return err
		}
	}
	return nil
}

func draftName(dir string) string { return filepath.Join(dir, ".brokerlab-"+rand.Text()[:10]+".tmp") }

func writeDraft(name string, write func(io.Writer) error) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return cmp.Or(write(buffered), buffered.Flush(), file.Sync(), file.Close())
}

// CheckFolder makes a folder if need be, and says why Replace could not write files of those names in it.
func CheckFolder(dir string, names ...string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, name := range names {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder, and a file of that name is to be written", filepath.Join(dir, name))
		}
	}
	probe := draftName(dir)
	defer os.Remove(probe)
	if err := os.WriteFile(probe, []byte{0}, 0o666); err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	return nil
}
