package metadata

import (
	"reflect"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/internal/event"
)

// storedEntry is format 1 as it lies on disks. Every later release must replay it to the same image.
const storedEntry = `{"version":1,"records":[` +
	`{"cluster":{"id":"lab"}},{"producer_ids":{"next":2000}},` +
	`{"broker":{"id":2,"epoch":5,"incarnation":"AgAAAAAAAAAAAAAAAAAAAA","endpoints":[{"listener":"PLAINTEXT","host":"::1","port":9092}],` +
	`"rack":"a","fenced":true,"shutting_down":true,"change":"fenced","reason":"it shut down"}},` +
	`{"topic":{"name":"orders","id":"AQAAAAAAAAAAAAAAAAAAAA","config":{"min.insync.replicas":"2"}}},` +
	`{"partition":{"topic_id":"AQAAAAAAAAAAAAAAAAAAAA","index":0,"leader":-1,"leader_epoch":3,"partition_epoch":4,` +
	`"replicas":[2,1],"isr":[],"elr":[1],"last_known_elr":[2],"reason":"broker 2 was fenced"}}]}`

func storedImage(t *testing.T) *Image {
	t.Helper()
	image := &Image{}
	records, delta, err := image.Replay(7, []byte(storedEntry))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, string(Encode(records)), storedEntry)
	equal(t, delta, Delta{Brokers: true, Partitions: []event.TopicPartition{{Topic: "orders"}}})
	return image
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestTheStoredFormatReplays(t *testing.T) {
	image := storedImage(t)
	equal(t, image.Offset(), 7)
	equal(t, image.ClusterID(), "lab")
	equal(t, image.NextProducerID(), 2000)
	equal(t, image.Broker(2), &Broker{2, 5, UUID{2}, []Endpoint{{"PLAINTEXT", "::1", 9092}}, "a", true, true})
	equal(t, image.TopicByID([16]byte{1}), &Topic{"orders", [16]byte{1}, map[string]string{"min.insync.replicas": "2"},
		[]*Partition{{0, -1, 3, 4, []int32{2, 1}, []int32{}, []int32{1}, []int32{2}, nil, nil}}})
	endpoint, _ := image.Broker(2).Endpoint("PLAINTEXT")
	equal(t, endpoint.Addr(), "[::1]:9092")
}

func TestASnapshotReplacesEverything(t *testing.T) {
	image, other := storedImage(t), &Image{}
	if _, err := other.Apply(1, Record{Topic: &TopicRecord{Name: "gone"}}); err != nil {
		t.Fatal(err)
	}
	if err := other.Restore(7, image.Snapshot()); err != nil {
		t.Fatal(err)
	}
	equal(t, other, image)
}

func TestEachBrokersLastReceiptOutlivesASnapshot(t *testing.T) {
	image, restored := storedImage(t), &Image{}
	receipts := []Receipt{{Forwarding{1, 5, 1}, []byte("a")}, {Forwarding{2, 6, 1}, []byte("b")}, {Forwarding{1, 5, 2}, []byte("c")}}
	_, _, err := image.Replay(8, Encode([]Record{{Cluster: &ClusterRecord{ID: "lab"}, Receipts: receipts}}))
	equal(t, err, nil)
	equal(t, restored.Restore(8, image.Clone().Snapshot()), nil)
	equal(t, restored.receipts, receipts[1:])
}

func TestACloneGoesItsOwnWay(t *testing.T) {
	image := storedImage(t)
	clone := image.Clone()
	equal(t, clone, image)
	if _, err := clone.Apply(8,
		Record{Broker: &BrokerRecord{Broker: Broker{ID: 2}}},
		Record{Broker: &BrokerRecord{Broker: Broker{ID: 1}}},
		Record{Topic: &TopicRecord{Name: "audit"}},
		Record{Partition: &PartitionRecord{TopicID: UUID{1}}},
	); err != nil {
		t.Fatal(err)
	}
	equal(t, image, storedImage(t))
	equal(t, clone.Brokers()[0].ID, 1)
	equal(t, clone.Topics()[0].Name, "audit")
}

func TestAnEntryThatCannotBeAppliedSaysWhy(t *testing.T) {
	for entry, want := range map[string]string{
		`{"version":2,"records":"new"}`:          "a later release wrote metadata format 2",
		`{"version":1,"records":[{"token":{}}]}`: "only a later release knows",
		`{"version":1,"rec`:                      "malformed",
		`{}`:                                     "format version 0",
		`{"version":1,"records":[{"topic":{"name":"orders"}}]}`:                                   "created twice",
		`{"version":1,"records":[{"topic":{"id":"short"}}]}`:                                      "is not a UUID",
		`{"version":1,"records":[{"partition":{}}]}`:                                              "unknown topic id",
		`{"version":1,"records":[{"partition":{"topic_id":"AQAAAAAAAAAAAAAAAAAAAA","index":2}}]}`: "does not follow",
	} {
		if _, _, err := storedImage(t).Replay(8, []byte(entry)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}

func TestTopicNames(t *testing.T) {
	for name, legal := range map[string]bool{
		"a.B_9-": true, "...": true, strings.Repeat("x", 249): true,
		"": false, ".": false, "..": false, "a/b": false, "é": false, "a ": false, strings.Repeat("x", 250): false,
	} {
		if err := CheckTopicName(name); (err == nil) != legal {
			t.Errorf("%q: %v", name, err)
		}
	}
}
