// Package trace prints what goes on in a simulated run, a line for each request, answer, event and fault. It only
// listens, so a traced run is the same as any other.
package trace

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/suggest"
	"github.com/brokerlab/brokerlab/sim"
)

// maxHeldBytes bounds the lines of start-up, which wait until time 0 is known.
const maxHeldBytes = 64 << 20

// ErrFilter is the cause of an error about Nodes, From or To.
var ErrFilter = errors.New("the trace's filter matches nothing")

// Options says where a trace goes and what it holds.
type Options struct {
	Output io.Writer
	// Nodes, unless it is empty, keeps only the lines that involve one of these brokers, controllers or clients.
	Nodes []string
	// From and To, unless nil, are the first and last times kept. Start-up has negative times, as in a history.
	From, To *time.Duration
}

type line struct {
	at   time.Duration
	text string
}

// Tracer prints one run. It is given times on the world's clock.
type Tracer struct {
	options Options
	output  *bufio.Writer
	decoder *decoder
	met     map[string]bool

	began    bool
	timeZero time.Duration
	held     []line
	// heldBytes is the size of held, and dropped counts the lines that did not fit.
	heldBytes, dropped int
}

// New returns a tracer, which must be closed.
func New(options Options) (*Tracer, error) {
	if options.Output == nil {
		return nil, errors.New("the trace has no Output")
	}
	if options.From != nil && options.To != nil && *options.From > *options.To {
		return nil, fmt.Errorf("%w: it begins at %v, after its end at %v", ErrFilter, *options.From, *options.To)
	}
	return &Tracer{options: options, output: bufio.NewWriter(options.Output), decoder: newDecoder(), met: map[string]bool{}}, nil
}

// Frame prints a request or an answer as it reaches its machine.
func (t *Tracer) Frame(at time.Duration, f sim.Frame) {
	header, known := t.decoder.follow(f)
	if !t.keeps(at, f.From, f.To) {
		return
	}
	text := fmt.Sprintf("%d bytes that belong to no request", len(f.Data))
	if known {
		text = t.decoder.describe(header, f)
	}
	if f.Request {
		t.print(at, fmt.Sprintf("request  %s -> %s  %s", f.From, f.To, text))
	} else {
		t.print(at, fmt.Sprintf("answer   %s -> %s  %s", f.From, f.To, text))
	}
}

// Entry prints an entry of the history if it is an event or a fault.
func (t *Tracer) Entry(e history.Entry) {
	switch f := e.Fault; {
	case e.Event != nil && e.Client == "":
		if t.keeps(e.Time) {
			t.print(e.Time, fmt.Sprintf("event    %s: %s", e.Event.Kind(), e.Event))
		}
	case e.Event != nil:
		if t.keeps(e.Time, e.Client) {
			t.print(e.Time, fmt.Sprintf("event    %s  %s: %s", e.Client, e.Event.Kind(), e.Event))
		}
	case f != nil:
		if t.keeps(e.Time, slices.Concat(f.Nodes, f.Others)...) {
			t.print(e.Time, fmt.Sprintf("fault    %s: %s", f.Phase, f.Text))
		}
	}
}

// Began sets time 0, and prints the lines that waited for it.
func (t *Tracer) Began(timeZero time.Duration) {
	t.began, t.timeZero = true, timeZero
	for _, l := range t.held {
		if t.inWindow(l.at) {
			t.print(l.at, l.text)
		}
	}
	if t.dropped > 0 {
		t.print(timeZero, fmt.Sprintf("left out %d lines of start-up, past its first %d MiB", t.dropped, maxHeldBytes>>20))
	}
	t.held = nil
}

// Close ends the trace, and reports a failed write or a node of the filter that took no part in the run. If the
// workload never began, times count from the start of the world.
func (t *Tracer) Close() error {
	started := t.began
	if !started {
		t.Began(0)
	}
	if err := t.output.Flush(); err != nil {
		return fmt.Errorf("writing the trace: %w", err)
	}
	for _, name := range t.options.Nodes {
		if started && !t.met[name] {
			return fmt.Errorf("%w: the run had no node %.60q%s", ErrFilter, name, suggest.Hint(name, slices.Sorted(maps.Keys(t.met))))
		}
	}
	return nil
}

// keeps reports whether a line about some nodes may pass the filter. One about no node concerns them all.
func (t *Tracer) keeps(at time.Duration, nodes ...string) bool {
	wanted := len(t.options.Nodes) == 0 || len(nodes) == 0
	for _, name := range nodes {
		t.met[name] = true
		wanted = wanted || slices.Contains(t.options.Nodes, name)
	}
	if !t.began {
		return wanted && (t.options.From == nil || *t.options.From <= 0)
	}
	return wanted && t.inWindow(at)
}

func (t *Tracer) inWindow(at time.Duration) bool {
	at -= t.timeZero
	return (t.options.From == nil || at >= *t.options.From) && (t.options.To == nil || at <= *t.options.To)
}

func (t *Tracer) print(at time.Duration, text string) {
	switch {
	case t.began:
		// The writer keeps its first error for Close.
		_, _ = fmt.Fprintf(t.output, "%11.6f  %s\n", (at - t.timeZero).Seconds(), strings.Map(onOneLine, text))
	case t.heldBytes < maxHeldBytes:
		t.held, t.heldBytes = append(t.held, line{at, text}), t.heldBytes+len(text)
	default:
		t.dropped++
	}
}

func onOneLine(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}
