package timeline

import (
	"strconv"
	"testing"

	"github.com/brokerlab/brokerlab/internal/event"
)

func TestOldEntriesAreForgottenButStillCounted(t *testing.T) {
	var line Timeline
	line.AddEvent("broker-1", event.LogSyncing{})
	for i := range MaxEntries + 5 {
		line.AddFault(strconv.Itoa(i + 1))
	}
	for after, first := range map[int64]int64{-1: 6, 0: 6, 5: 6, MaxEntries + 2: MaxEntries + 3, MaxEntries + 9: MaxEntries + 6} {
		entries := line.After(after)
		if want := MaxEntries + 6 - int(first); len(entries) != want {
			t.Fatalf("after %d: %d entries, want %d", after, len(entries), want)
		}
		for i, entry := range entries {
			if number := first + int64(i); entry.Number != number || entry.Text != strconv.FormatInt(number, 10) {
				t.Fatalf("after %d: entry %d is %+v", after, i, entry)
			}
		}
	}
	if counts := line.Counts(); len(counts) != 1 || counts[Fault] != MaxEntries+5 {
		t.Fatalf("counts are %v", counts)
	}
}
