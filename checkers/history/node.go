package history

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Node is the broker that gave an answer. Its zero value says that none was named, which is not broker 0.
type Node struct {
	id    int32
	named bool
}

// NodeOf names a broker. A negative id, which is Kafka's word for none, names none.
func NodeOf(id int32) Node { return Node{max(id, 0), id >= 0} }

// ID is the broker's id, or -1.
func (n Node) ID() int32 {
	if !n.named {
		return -1
	}
	return n.id
}

// IsNamed reports whether it is known which broker it was.
func (n Node) IsNamed() bool { return n.named }

// Is reports whether it is known to be a broker.
func (n Node) Is(id int32) bool { return n.named && n.id == id }

// MayBe reports whether it can be a broker.
func (n Node) MayBe(id int32) bool { return !n.named || n.id == id }

// Differs reports whether two are known not to be the same.
func (n Node) Differs(other Node) bool { return other.named && !n.MayBe(other.id) }

// String is as in "broker 2".
func (n Node) String() string {
	if !n.named {
		return "a broker"
	}
	return fmt.Sprint("broker ", n.id)
}

// MarshalJSON writes the id.
func (n Node) MarshalJSON() ([]byte, error) { return json.Marshal(n.ID()) }

// UnmarshalJSON reads an id, or null.
func (n *Node) UnmarshalJSON(text []byte) error {
	id := int32(-1)
	err := json.Unmarshal(text, &id)
	*n = NodeOf(id)
	return err
}

// migrateNodes settles what 0 means in a history whose header lists no broker ids. There it is the same as a node that
// is left out, and names none. Only the lab's polled histories named every answer, and so left out broker 0 alone.
func (h *History) migrateNodes() {
	if len(h.Header.BrokerIDs) > 0 {
		return
	}
	hasZero := h.Header.Polled && slices.ContainsFunc(h.Lines, func(e Line) bool {
		change, ok := e.Event.(event.PartitionChanged)
		return ok && slices.Contains(change.Replicas, 0)
	})
	for _, l := range h.Lines {
		switch e := l.shared; {
		case e.Node.id != 0:
		case hasZero && (e.Type == FinalRead || e.Type == OK && e.Op != OpSeek && e.Op != OpDrain):
			e.Node = NodeOf(0)
		default:
			e.Node = Node{}
		}
	}
}
