package maelstromtest

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

var must = servetest.Must

func buildBrokerlab(t testing.TB) string {
	const root = "../../../.."
	// Go's test cache cannot see what the build reads, but it does watch the folders that a test lists.
	for _, dir := range []string{"broker", "cmd", "internal", "net", "workloads"} {
		must(t, filepath.WalkDir(filepath.Join(root, dir), func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	binary := filepath.Join(t.TempDir(), "brokerlab")
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", binary, root+"/cmd/brokerlab").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return binary
}

// startNodes starts and initialises the nodes. They are killed when the test ends, and must not end sooner.
func startNodes(t testing.TB, binary string, count int, latency time.Duration, flags []string) (*network, []string) {
	net, dir := newNetwork(latency), t.TempDir()
	var names []string
	var outputs []io.Reader
	for i := range count {
		name := fmt.Sprint("n", i)
		command := exec.Command(binary, append([]string{"maelstrom"}, flags...)...)
		command.Dir, command.Env = dir, append(os.Environ(), "TMPDIR="+dir)
		names, outputs = append(names, name), append(outputs, startNode(t, net, name, command))
	}
	var inits sync.WaitGroup
	for i, name := range names {
		go net.listen(name, outputs[i])
		inits.Go(func() {
			if r := net.call("c-init", name, request{Type: "init", NodeID: name, NodeIDs: names}, initTimeout); !r.isOK() {
				net.breach(fmt.Errorf("%s refused init: %s", name, r.Text))
			}
		})
	}
	inits.Wait()
	must(t, net.err())
	return net, names
}

func startNode(t testing.TB, net *network, name string, command *exec.Cmd) (output io.Reader) {
	var log bytes.Buffer
	command.Stderr = &log
	input, err := command.StdinPipe()
	must(t, err)
	output, err = command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	net.inputs[name] = input
	var killed atomic.Bool
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		if _ = command.Wait(); !killed.Load() {
			net.breach(fmt.Errorf("%s ended by itself: %s", name, command.ProcessState))
		}
	}()
	t.Cleanup(func() {
		killed.Store(true)
		_ = command.Process.Kill()
		<-exited
		if t.Failed() {
			const tail = 4 << 10
			t.Logf("%s logged:\n%s", name, log.Bytes()[max(0, log.Len()-tail):])
		}
	})
	return output
}
