package scratch_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/brokerlab/brokerlab/internal/scratch"
)

func text(contents string, failure error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, contents)
		return errors.Join(err, failure)
	}
}

func TestFilesAreReplacedAllOrNone(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	require := func(want string) {
		t.Helper()
		var got []string
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			contents, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
			got = append(got, entry.Name()+"="+string(contents))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("the folder holds %q, want %q", got, want)
		}
	}
	if err := scratch.Replace(dir, scratch.File{Name: "a", Write: text("1", nil)}, scratch.File{Name: "b", Write: text("1", nil)}); err != nil {
		t.Fatal(err)
	}
	require("a=1 b=1")
	err := scratch.Replace(dir, scratch.File{Name: "a", Write: text("2", nil)}, scratch.File{Name: "b", Write: text("half", syscall.ENOSPC)})
	if !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
	require("a=1 b=1")
}
