package guest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"syscall"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

const (
	// jumpCost is the simulated time of one call or backward jump, and so the speed of the guest's one processor.
	jumpCost = 4 * time.Nanosecond
	// The seed draws each slice of jumps, after which another goroutine gets its turn.
	shortestSlice, longestSlice = 200, 40_000
	// maxBusyJumps is how long a guest may compute without once waiting.
	maxBusyJumps = 500_000_000
	// maxLineBytes is where a line is cut in two, and maxStackBytes what is kept of a stack.
	maxLineBytes, maxStackBytes = 1 << 20, 16 << 10
)

// Spec is what one process is given. Its functions are called in the host's turns.
type Spec struct {
	Args, Env []string
	// Reaches reports whether it may dial a port of a machine. With no port, it says whether the name resolves.
	Reaches func(name, port string) bool
	// Unreachable takes each other name or address that it tries, once.
	Unreachable    func(target string)
	Stdout, Stderr func(line []byte)
	// Crashed takes a failure that is no exit of the program's own. After an endless loop the process hangs, and after any
	// other Exited follows.
	Crashed func(event.Crashed)
	// Exited comes when it has ended by itself. It is closed by then.
	Exited func(status int)
}

// Process is one run of a Module, in the turns of a host.
type Process struct {
	spec   Spec
	host   host.Host
	memory memory
	// resume runs the guest until it calls park, or ends. Abandon makes that park fail.
	resume  func() (struct{}, bool)
	park    func(struct{}) bool
	abandon func()
	closed  bool
	// polling says that it is parked until a descriptor is ready, and not only until a time.
	polling bool
	// slice is the jumps of the present slice, and busy those since it last waited.
	slice, busy int

	descriptors []descriptor
	signals     *socket
	// names holds the machines that it has looked up, in the order of their addresses.
	names        []string
	unreachable  map[string]bool
	writtenBytes int

	// crash is what standard error has said of one, if it has.
	crash  event.Crashed
	status int
}

// The host unwinds a guest by panicking with one of these.
var (
	errKilled, errExit = errors.New("killed"), errors.New("exit")
	errEndlessLoop     = errors.New("endless loop")
)

// Start runs the program until it first waits. It must be called in a turn of h. The caller must Close the process once
// its machine has killed it.
func (m *Module) Start(h host.Host, spec Spec) (*Process, error) {
	reserved, err := reserveMemory()
	if err != nil {
		return nil, fmt.Errorf("no memory for a guest: %w", err)
	}
	p := &Process{spec: spec, host: h, memory: reserved, unreachable: map[string]bool{}}
	p.signals = &socket{process: p}
	p.descriptors = []descriptor{&stream{}, &stream{take: spec.Stdout}, &stream{take: p.takeStderr}, &file{process: p, path: "/"}, p.signals}
	var ending error
	p.resume, p.abandon = iter.Pull(func(park func(struct{}) bool) {
		p.park = park
		ctx := experimental.WithMemoryAllocator(context.WithValue(context.Background(), processKey{}, p), reserved)
		_, ending = m.runtime.InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName(""))
		if !p.closed {
			h.After(0, func() { p.end(ending) })
		}
	})
	p.resume()
	return p, nil
}

// Close frees a process. It must not be called from a function of its Spec, other than Exited.
func (p *Process) Close() {
	if !p.closed {
		p.closed = true
		p.abandon()
		_ = syscall.Munmap(p.memory) // It fails only on a bad argument.
	}
}

// The signals that the shim takes.
const (
	terminate, printStacks, printStacksAndExit = 'T', 'Q', 'D'
)

// Terminate sends SIGTERM. Like PrintStacks, it must be called in a turn of the host.
func (p *Process) Terminate() { p.signals.arrive([]byte{terminate}) }

// PrintStacks has the stack of each goroutine written to standard error.
func (p *Process) PrintStacks() { p.signals.arrive([]byte{printStacks}) }

// wake may be called when there is nothing to wake for.
func (p *Process) wake() {
	if p.polling {
		p.resume()
	}
}

// wait parks the guest for at most a time, or with a negative one for as long as it takes.
func (p *Process) wait(limit time.Duration, polling bool) {
	if limit >= 0 {
		defer p.host.After(limit, func() { p.resume() }).Stop()
	}
	if p.polling = polling; !p.park(struct{}{}) {
		panic(errKilled)
	}
	p.polling = false
}

// These are fields of Go's g, and the guard that asks for a preemption.
const guardOffset, threadOffset, stackPreempt = 16, 48, 1<<64 - 1314

// tick ends a slice, and returns the next. WebAssembly has no thread that could preempt a goroutine, so this does what
// Go's monitor would: it spoils the stack guard, and the goroutine yields at its next call.
func (p *Process) tick(a arguments) errno {
	p.wait(time.Duration(p.slice)*jumpCost, false)
	p.busy += p.slice
	p.slice = shortestSlice + p.host.Rand().IntN(longestSlice-shortestSlice)

	g := a[0]
	thread := order.Uint64(p.memory[g+threadOffset:])
	inGoroutine := g != 0 && thread != 0 && order.Uint64(p.memory[thread:]) != g
	switch {
	case p.busy > maxBusyJumps && (inGoroutine || p.busy > 2*maxBusyJumps):
		panic(errEndlessLoop)
	case inGoroutine && p.busy < maxBusyJumps-10*longestSlice: // A yield unwinds the stack that would show the loop.
		order.PutUint64(p.memory[g+guardOffset:], stackPreempt)
	}
	return errno(p.slice)
}

// takeStderr also notes what Go prints as it dies.
func (p *Process) takeStderr(line []byte) {
	p.spec.Stderr(line)
	switch isFatal := bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: ")); {
	case isFatal && bytes.Contains(line, []byte("out of memory")):
		p.crash = event.Crashed{Cause: event.OutOfMemory, Message: fmt.Sprintf("it asked for more than %d MiB", MaxMemoryBytes>>20)}
	case isFatal:
		p.crash = event.Crashed{Cause: event.Panic, Message: fmt.Sprintf("%.500s", line)}
	case p.crash.Cause != "" && len(p.crash.Stack)+len(line) < maxStackBytes:
		p.crash.Stack += string(line) + "\n"
	}
}

func (p *Process) end(ending error) {
	const fatalStatus = 2
	for _, d := range p.descriptors {
		if s, ok := d.(*stream); ok {
			s.close()
		}
	}
	p.Close()
	message, stack, _ := strings.Cut(fmt.Sprint(ending), "\nwasm stack trace:\n")
	switch {
	case errors.Is(ending, errEndlessLoop):
		p.spec.Crashed(event.Crashed{Cause: event.EndlessLoop, Message: fmt.Sprintf("it computed for %v without waiting", maxBusyJumps*jumpCost), Stack: functionsOf(stack)})
		return
	case !errors.Is(ending, errExit):
		p.status, p.crash = fatalStatus, event.Crashed{Cause: event.Panic, Message: message, Stack: functionsOf(stack)}
	}
	if p.status == fatalStatus && p.crash.Stack != "" {
		p.spec.Crashed(p.crash)
	}
	p.spec.Exited(p.status)
}

// functionsOf lists the guest's own functions in one of wazero's stacks, innermost first.
func functionsOf(stack string) (functions string) {
	for line := range strings.Lines(stack) {
		if name, isGuests := strings.CutPrefix(line, "\t."); isGuests && !strings.Contains(name, "wasm_") {
			name, _, _ = strings.Cut(name, "(")
			functions += name + "\n"
		}
	}
	return functions
}
