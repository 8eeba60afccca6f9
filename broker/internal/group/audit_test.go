package group

import (
	"testing"

	"github.com/brokerlab/brokerlab/internal/event"
)

func TestTheAuditSparesOnlyACommitThatCompactionCanHaveRemoved(t *testing.T) {
	at := func(record int64) groupOffsets {
		return groupOffsets{event.TopicPartition{Topic: "orders"}: {offset: record, recordOffset: record}}
	}
	for name, c := range map[string]struct {
		given, committed, pending groupOffsets
		lastStable                int64
		fits                      bool
	}{
		"the log shows it":                     {at(5), at(5), at(7), 7, true},
		"a stable transaction replaced it":     {at(5), nil, at(7), 8, true},
		"the transaction is not stable":        {at(5), nil, at(7), 7, false},
		"no transaction follows it":            {at(5), nil, nil, 8, false},
		"it is the transaction's own":          {at(7), nil, at(7), 8, false},
		"the log shows a later commit":         {at(5), at(6), at(7), 8, false},
		"the log shows one, and none is given": {nil, at(6), at(7), 8, false},
	} {
		if got := fitsLog(c.given, c.committed, c.pending, c.lastStable); got != c.fits {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
