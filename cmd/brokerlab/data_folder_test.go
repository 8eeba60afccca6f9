package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

// plant writes files, each with its own name as its contents, and returns a check that they are still so.
func plant(t *testing.T, dir string, names ...string) (requireIntact func()) {
	for _, name := range names {
		servetest.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		servetest.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o644))
	}
	return func() {
		t.Helper()
		for _, name := range names {
			if text, err := os.ReadFile(filepath.Join(dir, name)); string(text) != name {
				t.Errorf("%s holds %q (%v)", name, text, err)
			}
		}
	}
}

func matches(t *testing.T, dir, pattern string) []string {
	found, err := filepath.Glob(filepath.Join(dir, pattern))
	servetest.Must(t, err)
	return found
}

func TestServeRefusesAFolderThatIsSomebodyElses(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	requireIntact := plant(t, dir, "photos-2024/a.jpg", "backup-2025-12-31/db.tmp", "broker-1/meta.properties")
	refused(t, serveWith(t, "", "log.dirs="+dir, "listeners=PLAINTEXT://"+freeAddr(t)), `it has no meta.properties, and yet it holds "backup-2025-12-31" and 2 more`)
	requireIntact()
}

func TestABrokerRemovesNoFileThatItDidNotWrite(t *testing.T) {
	t.Parallel()
	dir, addr := t.TempDir(), freeAddr(t)
	recovered := plant(t, dir, "lost+found/#12")
	defer recovered()
	node := serveWith(t, "", "log.dirs="+dir, "listeners=PLAINTEXT://"+addr)
	node.Await("serves on")
	produceValues(t, []string{addr}, "notes", "one")
	node.Stop()

	beside := plant(t, dir, "photos-2024/a.jpg", "photos-2024/b.tmp", "old-1.please-delete/a.txt")
	within := plant(t, dir, "notes-0/draft.tmp", "notes-0/mail.deleted")
	node = serveWith(t, "", "log.dirs="+dir, "listeners=PLAINTEXT://"+addr)
	node.Await("serves on")
	within()
	exits(t, exitPass, "topics", "--bootstrap-server", addr, "--delete", "--topic", "notes")
	node.Await("held files that brokerlab did not write")
	beside()
	if left := matches(t, dir, "notes-0*/*"); len(left) != 2 || len(matches(t, dir, "notes-0.*-stray/draft.tmp")) != 1 {
		t.Errorf("the deleted topic left %q, want only the two files that are not brokerlab's", left)
	}
}

func TestALogThatTheMetadataDoesNotKnowIsKeptAsAStray(t *testing.T) {
	t.Parallel()
	dir, addr := t.TempDir(), freeAddr(t)
	node := serveWith(t, "", "log.dirs="+dir, "listeners=PLAINTEXT://"+addr)
	node.Await("serves on")
	produceValues(t, []string{addr}, "notes", "precious")
	node.Stop()

	servetest.Must(t, os.CopyFS(filepath.Join(dir, "restored-0"), os.DirFS(filepath.Join(dir, "notes-0"))))
	serveWith(t, "", "log.dirs="+dir, "listeners=PLAINTEXT://"+addr).Await("the log of restored/0 was moved to restored-0.")
	segments := matches(t, dir, "restored-0.*-stray/*.log")
	if len(segments) != 1 {
		t.Fatalf("the stray has the segments %q", segments)
	}
	if records, _ := os.ReadFile(segments[0]); !bytes.Contains(records, []byte("precious")) {
		t.Error("the stray lacks its record")
	}
}

func TestAWipeIsRefusedRatherThanRemoveTheUsersFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	target := startFaultTarget(t, "--data", dir)
	requireIntact := plant(t, dir, "broker-1/notes.txt")
	target.fault(exitFail, "wipe broker-1", "did not write")
	requireIntact()
	target.fault(exitPass, "wipe broker-2", "wipe broker-2")
	target.fault(exitPass, "heal", "")
	target.fault(exitPass, "wait", "")
}

// The first release wrote this folder: a topic with a setting, a compressed batch, a transaction and a group's commit.
func TestADataFolderOfTheFirstReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	dir, addr := t.TempDir(), freeAddr(t)
	servetest.Must(t, os.CopyFS(dir, os.DirFS("testdata/release-1/data")))
	const forever = "offsets.retention.minutes=2147483647" // The commit only gets older.
	serveWith(t, "", "log.dirs="+dir, "listeners=PLAINTEXT://"+addr, "offsets.topic.num.partitions=1", forever).Await("serves on")
	for args, want := range map[string]string{
		"console-consumer --topic orders --partition 0 --offset 0 --max-messages 3 --isolation-level read_committed": "one two three",
		"topics --describe --topic orders":                          "retention.ms=-1",
		"configs --describe --entity-type brokers --entity-default": "log.retention.ms=-1",
		"consumer-groups --describe --group billing":                "billing orders 0 2 4 2",
	} {
		said, _ := exits(t, exitPass, append(strings.Fields(args), "--bootstrap-server", addr)...)
		if !strings.Contains(strings.Join(strings.Fields(said), " "), want) {
			t.Errorf("%s said %q, want %q", args, said, want)
		}
	}
}
