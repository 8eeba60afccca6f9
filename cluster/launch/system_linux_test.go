package launch_test

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

func TestANodeDiesWithALabThatIsKilled(t *testing.T) {
	command := exec.Command(os.Args[0])
	command.Env = append(os.Environ(), labBinary+"="+binary, labDir+"="+t.TempDir())
	lab := servetest.Start(t, command)
	conn, err := net.Dial("tcp", lab.Await("node at "))
	must(t, err)
	defer conn.Close()

	lab.Kill()
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	if _, err := conn.Read(make([]byte, 1)); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the node outlived the lab: %v", err)
	}
}
