package targets

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// patience turns a hang into a failure. It allows for several Java programs that start on a busy machine.
const patience = 4 * time.Minute

// await asks until a condition holds, since files and other programs' processes announce nothing.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	poll, giveUp := time.Tick(50*time.Millisecond), time.After(patience)
	for !holds() {
		select {
		case <-poll:
		case <-giveUp:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// run is one "brokerlab run", with folders of its own for its output and its temporary files.
type run struct {
	*servetest.Process
	t         *testing.T
	out, temp string
}

func startRun(t *testing.T, env []string, scenario string, args ...string) *run {
	t.Helper()
	r := &run{t: t, out: t.TempDir(), temp: t.TempDir()}
	command := harness.Brokerlab(append([]string{"run", filepath.Join("testdata", scenario+".yaml"), "--out", r.out}, args...)...)
	command.Env = append(append(os.Environ(), env...), "TMPDIR="+r.temp)
	r.Process = servetest.Start(t, command)
	return r
}

func (r *run) ended() bool {
	select {
	case <-r.Exited():
		return true
	default:
		return false
	}
}

// endsWith waits for the run, and requires that it leaves no process and no temporary file.
func (r *run) endsWith(status int) {
	r.t.Helper()
	await(r.t, "the end of the run", r.ended)
	if got := r.Wait(); got != status {
		r.t.Fatalf("the run exited %d, want %d", got, status)
	}
	if pids := processesIn(r.t, r.temp); len(pids) > 0 {
		r.t.Errorf("the run left processes %v", pids)
	}
	if left, err := os.ReadDir(r.temp); err != nil || len(left) > 0 {
		r.t.Errorf("the run left temporary files %v (%v)", left, err)
	}
}

// interruptOnce is Ctrl-C, as soon as the run has got somewhere.
func (r *run) interruptOnce(what string, holds func() bool) {
	r.t.Helper()
	await(r.t, what, func() bool { return r.ended() || holds() })
	r.Signal(syscall.SIGINT)
	r.endsWith(3)
	r.Await("interrupted")
}

// processesIn lists the processes that work in a folder or beneath it, even if it has been removed.
func processesIn(t *testing.T, dir string) (pids []int) {
	t.Helper()
	links, err := filepath.Glob("/proc/[0-9]*/cwd")
	servetest.Must(t, err)
	for _, link := range links {
		if cwd, err := os.Readlink(link); err == nil && strings.HasPrefix(cwd+"/", dir+"/") {
			pid, err := strconv.Atoi(filepath.Base(filepath.Dir(link)))
			servetest.Must(t, err)
			pids = append(pids, pid)
		}
	}
	return pids
}

// log is empty for a node that has none.
func (r *run) log(node string) string {
	text, _ := os.ReadFile(filepath.Join(r.out, "logs", node+".log"))
	return string(text)
}

// passes requires a verdict of pass on some records, and returns the kinds of anomaly, without the notes.
func (r *run) passes(target string) (kinds []checkers.Kind) {
	r.t.Helper()
	r.endsWith(0)
	text, err := os.ReadFile(filepath.Join(r.out, "result.json"))
	servetest.Must(r.t, err)
	var result checkers.Result
	servetest.Must(r.t, json.Unmarshal(text, &result))
	if result.Verdict != checkers.Pass || result.Target != target || result.Records.Acked == 0 || result.Records.Consumed < result.Records.Acked {
		r.t.Errorf("want a pass on %s with every acknowledged record read, got %s", target, text)
	}
	for _, anomaly := range result.Anomalies {
		if anomaly.Kind != checkers.StaleRead && anomaly.Kind != checkers.Redelivery {
			kinds = append(kinds, anomaly.Kind)
		}
	}
	return kinds
}

func (r *run) history() *history.History {
	r.t.Helper()
	file, err := os.Open(filepath.Join(r.out, "history.jsonl"))
	servetest.Must(r.t, err)
	defer file.Close()
	h, err := history.Read(file)
	servetest.Must(r.t, err)
	return h
}

// lastEpoch is the highest leader epoch in which a partition acknowledged a write. It is 0 unless its leader changed.
func lastEpoch(h *history.History, partition int32) (epoch int32) {
	for _, e := range h.Entries() {
		if e.Op == history.OpSend && e.Type == history.OK && e.Partition == partition {
			epoch = max(epoch, e.Epoch)
		}
	}
	return epoch
}
