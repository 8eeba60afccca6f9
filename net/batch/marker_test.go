package batch

import (
	"fmt"
	"testing"
)

func TestMarkersAreKafkasControlRecords(t *testing.T) {
	for want, m := range map[string]Marker{
		"00000000 000000000105": {ProducerID: 7, ProducerEpoch: 3, CoordinatorEpoch: 261},
		"00000001 000000000000": {ProducerID: 8, Commit: true},
	} {
		b := m.Build(1000)
		records, err := b.Records()
		if err != nil || b.CheckCRC() != nil || !b.IsTransactional() || b.BaseSequence() != -1 {
			t.Fatalf("%+v is built as %x: %v", m, b, err)
		}
		if got := fmt.Sprintf("%x %x", records[0].Key, records[0].Value); got != want {
			t.Errorf("%+v has the record %s, want %s", m, got, want)
		}
		if got, ok := b.Retain(records, 5000).Marker(); !ok || got != m {
			t.Errorf("%+v is read as %+v", m, got)
		}
		if _, ok := b.Retain(nil, NoDeleteHorizon).Marker(); ok {
			t.Error("an emptied batch still has a marker")
		}
	}
}
