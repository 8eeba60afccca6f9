package brokertest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/timeline"
)

var timeZero = time.Unix(1000, 0)

func eventAt(millis int, e event.Event) timeline.Entry {
	at := timeZero.Add(time.Duration(millis) * time.Millisecond)
	return timeline.Entry{Time: at, Node: "broker-1", Kind: e.Kind(), Text: e.String(), Event: e}
}

func TestTheTimelineShowsWhatMattersOnALineEach(t *testing.T) {
	leads := func(topic string) event.Event {
		return event.BecameLeader{TopicPartition: event.TopicPartition{Topic: topic}, Broker: 1}
	}
	got := formatTimeline([]timeline.Entry{
		eventAt(-1, event.Warning{Text: "before the start"}),
		eventAt(12, leads("orders")),
		eventAt(13, leads("__consumer_offsets")),
		{Time: timeZero.Add(1500 * time.Millisecond), Kind: timeline.Fault, Text: "kill broker-1"},
		eventAt(2000, event.Warning{Text: "two\nlines"}),
		eventAt(61000, event.Warning{Text: strings.Repeat("é", maxLineRunes+1)}),
	}, timeZero)
	want := `   0.012s  broker-1      broker 1 leads orders/0 in epoch 0 from offset 0
   1.500s  FAULT         kill broker-1
   2.000s  broker-1      "two\nlines"
  61.000s  broker-1      ` + strings.Repeat("é", maxLineRunes) + "...\n"
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestALongTimelineKeepsItsFaultsAndItsEnd(t *testing.T) {
	entries := []timeline.Entry{{Time: timeZero, Kind: timeline.Fault, Text: "kill broker-1"}}
	for i := range maxEventLines + 1000 {
		entries = append(entries, eventAt(i, event.Warning{Text: fmt.Sprint("event ", i)}))
	}
	lines := strings.Split(strings.TrimSuffix(formatTimeline(entries, timeZero), "\n"), "\n")
	if len(lines) != maxEventLines+2 {
		t.Fatalf("got %d lines, want %d", len(lines), maxEventLines+2)
	}
	for i, want := range []string{"kill broker-1", "(1000 left out)", "event 1000"} {
		if !strings.HasSuffix(lines[i], want) {
			t.Errorf("line %d is %q, want it to end in %q", i, lines[i], want)
		}
	}
}
