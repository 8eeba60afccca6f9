package blame

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// crashCauses are the service's, although the stack may show that the fault lies in its client.
var crashCauses = []*Cause{
	declare(event.Panic, Service, "The program panics.", "Follow its stack. Its log has the whole of it"),
	declare(event.Deadlock, Service, "Every goroutine of the program waits for another.", "Its log has the stack of each goroutine"),
	declare(event.EndlessLoop, Service, "The program computes without end.", "Have the loop wait for something, such as a channel or a timer"),
	declare(event.OutOfMemory, Service, "The program uses more memory than a guest may have.", "Bound what it queues while it cannot make progress"),
}

// maxFrames is how much of a stack a chain shows.
const maxFrames = 6

// Crashed looks into a guest's crash.
func (x *Examiner) Crashed(e *history.Line, crash event.Crashed) Diagnosis {
	d := &Diagnosis{}
	for _, request := range slices.Backward(x.Exchanges) {
		if request.Life() == e.Life() && request.Reason != "" && request.Time < e.Time {
			d.step(request, request.Sent(), "%s sent a %s to %s, which %s", e.Client, request.Exchange.API, request.Node, fate(request))
			break
		}
	}
	d.step(e, e.Time, "%s %s", e.Client, crash)
	frames := framesOf(crash.Stack)
	for _, frame := range frames {
		d.step(e, e.Time, "  in %s", frame)
	}
	cause := crashCauses[max(0, slices.IndexFunc(crashCauses, func(c *Cause) bool { return c.Name == crash.Cause }))]
	return d.conclude(cause, "%s %s, at %s%s", e.Client, crash, history.Seconds(e.Time), history.Aside(cmp.Or(frames...)))
}

// framesOf lists the innermost calls of a stack with their lines, less those of Go's runtime and of the lab's shim.
func framesOf(stack string) (frames []string) {
	kept := false
	for line := range strings.Lines(stack) {
		line = strings.TrimSuffix(line, "\n")
		if place, isPlace := strings.CutPrefix(line, "\t"); isPlace {
			if place, _, _ = strings.Cut(place, " +0x"); kept {
				frames[len(frames)-1] += fmt.Sprint(", ", place)
			}
			continue
		}
		if i := strings.LastIndexByte(line, '('); i > 0 && strings.HasSuffix(line, ")") {
			line = line[:i]
		}
		kept = len(frames) < maxFrames && strings.Contains(line, ".") && !strings.Contains(line, " ") &&
			!slices.ContainsFunc([]string{"runtime.", "internal/", "main.brokerlab", "net."}, func(own string) bool { return strings.HasPrefix(line, own) })
		if kept {
			frames = append(frames, line)
		}
	}
	return frames
}
