package history

import (
	"iter"
	"strconv"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Life is one incarnation of a client or a server.
type Life struct {
	Client      string
	Incarnation int
}

// Life is that of whoever made the entry.
func (e *Entry) Life() Life { return Life{e.Client, e.Incarnation} }

// TopicPartition is the partition that the entry names.
func (e *Entry) TopicPartition() event.TopicPartition {
	return event.TopicPartition{Topic: e.Topic, Partition: e.Partition}
}

// Workload yields the sends and polls of the clients that are not the lab's own. With the completion of a send comes
// the time of its invoke, and with any other entry its own.
func (h *History) Workload() iter.Seq2[*Line, time.Duration] {
	return func(yield func(*Line, time.Duration) bool) {
		type operation struct {
			Life
			id int64
		}
		lab, invoked := h.Header.LabClients(), map[operation]time.Duration{}
		for i := range h.Lines {
			e := &h.Lines[i]
			if e.Op != OpSend && e.Op != OpPoll || lab[e.Client] {
				continue
			}
			op, began := operation{e.Life(), e.ID()}, e.Time
			if e.Type == Invoke {
				invoked[op] = began
			} else if e.Op == OpSend {
				began = invoked[op]
				delete(invoked, op)
			}
			if !yield(e, began) {
				return
			}
		}
	}
}

// LabClients is the set of the names of the lab's own clients.
func (h Header) LabClients() map[string]bool {
	lab := map[string]bool{}
	for _, c := range h.Clients {
		lab[c.Name] = c.Role == RoleLab
	}
	return lab
}

// Seconds writes a time on the history's clock for people.
func Seconds(t time.Duration) string { return strconv.FormatFloat(t.Seconds(), 'f', 3, 64) + " s" }

// Aside is a reason in brackets, to follow other words. It is empty if the reason is.
func Aside(reason string) string {
	if reason == "" {
		return ""
	}
	return " (" + reason + ")"
}

// AllTopics lists those that the client writes or reads. It is empty if the header does not say.
func (c Client) AllTopics() []string {
	if c.Topic == "" {
		return c.Topics
	}
	return append([]string{c.Topic}, c.Topics...)
}

// Server is the broker that answered, be it as leader or as follower.
func (e *Entry) Server() Node {
	if e.Follower.IsNamed() {
		return e.Follower
	}
	return e.Node
}
