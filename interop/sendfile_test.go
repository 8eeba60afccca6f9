package interop

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

var socketWrite = regexp.MustCompile(`(?m)^(\w+)\(\d+<(?:socket|TCP):.* = (\d+)$`)

// bytesByCall adds up what each system call wrote to sockets, in the files that "strace -ff -y" left in dir.
func bytesByCall(t *testing.T, dir string) map[string]int {
	traces, err := filepath.Glob(filepath.Join(dir, "*"))
	servetest.Must(t, err)
	totals := map[string]int{}
	for _, path := range traces {
		trace, err := os.ReadFile(path)
		servetest.Must(t, err)
		for _, match := range socketWrite.FindAllStringSubmatch(string(trace), -1) {
			count, err := strconv.Atoi(match[2])
			servetest.Must(t, err)
			totals[match[1]] += count
		}
	}
	return totals
}

func TestFetchedBytesLeaveThroughSendfile(t *testing.T) {
	traces := t.TempDir()
	// With -D, the process that is started, and later stopped, is brokerlab itself.
	traced := servetest.Start(t, exec.Command("strace", "-D", "-ff", "-y", "-s", "0", "-o", filepath.Join(traces, "thread"),
		"--seccomp-bpf", "-e", "trace=sendfile,write,writev,sendto,sendmsg",
		harness.Brokerlab().Path, "cluster", "--brokers", "3", "--port", "0", "--data", t.TempDir()))
	addrs := strings.Split(traced.Await("ready "), ",")

	input := numberedLines(50_000)
	servetest.CreateTopic(t, addrs, "orders", 1, 3, "min.insync.replicas=3")
	kcat(t, addrs, input, "-P", "-t", "orders", "-X", "acks=all")
	expectText(t, kcat(t, addrs, "", "-C", "-t", "orders", "-e"), input)
	traced.Stop()

	totals := bytesByCall(t, traces)
	t.Logf("%d bytes of records went to two followers and a consumer; bytes by system call: %v", len(input), totals)
	if totals["sendfile"] < 3*len(input) {
		t.Error("sendfile did not carry all three copies")
	}
	if copied := totals["write"] + totals["writev"] + totals["sendto"] + totals["sendmsg"]; copied == 0 || copied > len(input)/10 {
		t.Errorf("%d bytes left in other ways, which should be headers and little else", copied)
	}
}
