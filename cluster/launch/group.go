package launch

import (
	"cmp"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// Group is a user's command and all that it starts, as one process group. None of them outlives its first process, or
// this one. Only a process that leaves the group, as a daemon does, gets away.
type Group struct {
	first *child
	// Gone is closed once the first process has ended and the rest have been killed.
	Gone <-chan struct{}
}

// watchdog kills the group when its standard input ends, as it does however this process ends. The kernel's own tie
// between parent and child reaches no grandchild.
const watchdog = `read -r _; kill -s KILL -- "-$0"`

// StartGroup takes a command that has no SysProcAttr.
func StartGroup(command *exec.Cmd) (*Group, error) {
	command.SysProcAttr = cmp.Or(tiedToParent(), &syscall.SysProcAttr{Setpgid: true})
	first, err := startChild(command)
	if err != nil {
		return nil, err
	}
	gone := make(chan struct{})
	g := &Group{first: first, Gone: gone}
	guard := exec.Command("/bin/sh", "-c", watchdog, strconv.Itoa(command.Process.Pid))
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of Ctrl-C
	leash, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		g.Signal(syscall.SIGKILL)
		return nil, err
	}
	go func() {
		defer close(gone)
		<-first.exited
		_ = leash.Close()
		_ = guard.Wait() // It fails if nobody was left.
	}()
	return g, nil
}

// Signal reaches every process of the group. It does nothing once the first has ended.
func (g *Group) Signal(signal syscall.Signal) {
	select {
	case <-g.first.exited:
	default:
		_ = syscall.Kill(-g.first.command.Process.Pid, signal)
	}
}

// State is how the first process ended. It is valid once Gone is closed.
func (g *Group) State() *os.ProcessState { return g.first.command.ProcessState }
