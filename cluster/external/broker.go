package external

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/brokerlab/brokerlab/internal/fault"
)

const (
	// commandPatience turns a command that never returns into an error.
	commandPatience = 2 * time.Minute
	// quotedOutputBytes is how much of its last output the error of a failed command holds.
	quotedOutputBytes = 1000
)

// effect is a verb, with the "by" of those that take one.
type effect struct {
	verb string
	by   time.Duration
}

// broker runs the user's commands for one broker. Its methods must not overlap.
type broker struct {
	kadm.BrokerDetail
	commands Commands
	logDir   string
	// inForce is the effects whose command has run and whose undoing has not. One whose command failed is among
	// them, since it may have got half-way.
	inForce []effect
}

func (b *broker) name() string { return fmt.Sprint("broker-", b.NodeID) }

func isDown(e effect) bool { return fault.VerbOf(e.verb).EndsProcess }

// apply runs an effect's command, unless the broker is in that state already.
func (b *broker) apply(e effect) error {
	down := slices.ContainsFunc(b.inForce, isDown)
	if slices.Contains(b.inForce, e) || down && e.verb != fault.Wipe && (isDown(e) || e.verb == fault.Pause) {
		return nil
	}
	if e.verb == fault.Stop { // A paused process cannot stop.
		if err := b.undo(effect{verb: fault.Pause}); err != nil {
			return err
		}
	}
	if undoOf(e.verb) != "" {
		b.inForce = append(b.inForce, e)
	}
	if err := b.run(e.verb, e.by); err != nil {
		return err
	}
	if isDown(e) { // A pause ends with its process.
		b.inForce = slices.DeleteFunc(b.inForce, func(other effect) bool { return other.verb == fault.Pause })
	}
	return nil
}

// undo ends an effect that is in force. One start ends all those that took the broker down.
func (b *broker) undo(e effect) error {
	ends := func(other effect) bool { return other == e || isDown(other) && isDown(e) }
	if !slices.ContainsFunc(b.inForce, ends) {
		return nil
	}
	if err := b.run(undoOf(e.verb), e.by); err != nil {
		return err
	}
	b.inForce = slices.DeleteFunc(b.inForce, ends)
	return nil
}

// undoAll tries each effect, the latest first, whatever becomes of the others.
func (b *broker) undoAll() error {
	var failures []error
	for _, e := range slices.Backward(slices.Clone(b.inForce)) {
		if err := b.undo(e); err != nil {
			failures = append(failures, fmt.Errorf("%s may still be in force on %s: %w", e.verb, b.name(), err))
		}
	}
	return errors.Join(failures...)
}

// run gives a command a file for its output, because a broker that it starts would hold a pipe open for good.
func (b *broker) run(name string, by time.Duration) error {
	log, err := os.OpenFile(filepath.Join(b.logDir, b.name()+".log"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	fmt.Fprintf(log, "== %s %s\n", time.Now().UTC().Format(time.RFC3339), name)
	outputStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	// Ctrl-C reaches neither the context nor, in a process group of its own, the command: half a fault is hard to undo.
	ctx, cancel := context.WithTimeout(context.Background(), commandPatience)
	defer cancel()
	command := exec.CommandContext(ctx, "/bin/sh", "-c", b.commands[name])
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	// The cluster chooses the host's name, so it must never become part of the command's text.
	command.Env = append(os.Environ(), "BROKERLAB_NODE="+b.name(), fmt.Sprint("BROKERLAB_ID=", b.NodeID),
		"BROKERLAB_HOST="+b.Host, fmt.Sprint("BROKERLAB_PORT=", b.Port), fmt.Sprint("BROKERLAB_BY_MS=", by.Milliseconds()))
	if err = command.Run(); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("it did not return within %v", commandPatience)
	}
	return fmt.Errorf("the %s command failed on %s: %w%s", name, b.name(), err, lastOutput(log, outputStart))
}

func lastOutput(log *os.File, start int64) string {
	end, _ := log.Seek(0, io.SeekEnd) // The command's failure matters more than a failure to quote it.
	output, _ := io.ReadAll(io.NewSectionReader(log, max(start, end-quotedOutputBytes), quotedOutputBytes))
	if text := strings.TrimSpace(string(output)); text != "" {
		return "; it printed:\n" + text
	}
	return ""
}
