package manual

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

// stepPatience is long, because a step may compile a program or search for minutes.
const stepPatience = 8 * time.Minute

type shell struct {
	t *testing.T
	*servetest.Process
	input    io.Writer
	statuses *os.File
	typed    int
}

func startShell(t *testing.T, dir string) *shell {
	statuses, written, err := os.Pipe()
	servetest.Must(t, err)
	defer written.Close()
	command := exec.Command("bash", "-o", "pipefail")
	command.Dir, command.ExtraFiles, command.SysProcAttr = dir, []*os.File{written}, &syscall.SysProcAttr{Setpgid: true}
	input, err := command.StdinPipe()
	servetest.Must(t, err)
	sh := &shell{t: t, Process: servetest.Start(t, command), input: input, statuses: statuses}
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = statuses.Close()
	})
	return sh
}

// run types commands, and returns once all that they printed is collected. It gives the statuses of those that failed.
func (sh *shell) run(commands string) (failures string) {
	sh.typed++
	marker := fmt.Sprintf("end of step %d.", sh.typed)
	_, err := fmt.Fprintf(sh.input, "failures=; trap 'failures+=\" $?\"' ERR\n{ %s} </dev/null 3>&-\necho %s; echo $failures >&3\n", commands, marker)
	servetest.Must(sh.t, err)
	servetest.Must(sh.t, sh.statuses.SetReadDeadline(time.Now().Add(stepPatience)))
	if failures, err = bufio.NewReader(sh.statuses).ReadString('\n'); err != nil {
		sh.t.Fatalf("this step did not end: %v\n%s", err, commands)
	}
	sh.Await(marker)
	return strings.TrimSpace(failures)
}
