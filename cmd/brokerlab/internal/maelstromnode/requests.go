package maelstromnode

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	protocol "github.com/jepsen-io/maelstrom/demo/go"

	"github.com/brokerlab/brokerlab/workloads/gateway"
)

const (
	// lastMoment is when an answer is dropped. One that comes after Maelstrom's 5 seconds can silence the node for good.
	lastMoment = 4 * time.Second
	// maxPollBytes keeps the answer to a poll inside a line of 64 KiB.
	maxPollBytes = 60_000
	// maxFramingBytes is the most that JSON adds to a message: an offset and punctuation.
	maxFramingBytes = 24

	commitOffsets = "commit_offsets"
)

// request is the fields of all four requests.
type request struct {
	Key     *string          `json:"key"`
	Msg     json.RawMessage  `json:"msg"`
	Offsets map[string]int64 `json:"offsets"`
	Keys    []string         `json:"keys"`
}

// reply is the fields of all replies. Maelstrom's schemas are closed, so those that are nil must not appear.
type reply struct {
	Type      string                          `json:"type"`
	InReplyTo int64                           `json:"in_reply_to"`
	Offset    *int64                          `json:"offset,omitzero"`
	Msgs      map[string][][2]json.RawMessage `json:"msgs,omitzero"`
	Offsets   map[string]int64                `json:"offsets,omitzero"`
	Code      int                             `json:"code,omitzero"`
	Text      string                          `json:"text,omitzero"`
}

// call is a request that awaits its one answer.
type call struct {
	node    *node
	client  string
	arrived time.Time
	Type    string `json:"type"`
	MsgID   *int64 `json:"msg_id"`
}

// operation serves a request in a turn of the gateway. It returns an error, and does not answer, if that is malformed.
type operation func(*gateway.Gateway, request, *call) error

func operations() map[string]operation {
	return map[string]operation{"send": send, "poll": poll, commitOffsets: commit, "list_committed_offsets": listCommitted}
}

func (n *node) handleRequests() {
	for name, serve := range operations() {
		// An error returned to the library would be answered even where no answer is safe.
		n.wire.Handle(name, func(message protocol.Message) error {
			n.handle(message, serve)
			return nil
		})
	}
}

func (n *node) handle(message protocol.Message, serve operation) {
	c := n.accept(message)
	if c == nil {
		n.logger.Printf("dropped a request that came before init, or lacks src or msg_id: %.200q", message.Body)
		return
	}
	var r request
	if err := json.Unmarshal(message.Body, &r); err != nil {
		c.fail(protocol.MalformedRequest, err)
		return
	}
	p := n.parts.Load()
	p.gatewayMachine.Post(func() {
		if err := serve(p.gateway, r, c); err != nil {
			c.fail(protocol.MalformedRequest, err)
		}
	})
}

// accept returns nil for a message that cannot be answered.
func (n *node) accept(message protocol.Message) *call {
	c := &call{node: n, client: message.Src, arrived: time.Now()}
	if n.parts.Load() == nil || json.Unmarshal(message.Body, c) != nil || c.client == "" || c.MsgID == nil {
		return nil
	}
	return c
}

// refuseLine deals with a line that the library would not take.
func (n *node) refuseLine(line []byte, cause error) {
	n.logger.Printf("refused the line %.200q: %.200q", line, cause)
	var message protocol.Message
	if json.Unmarshal(line, &message) != nil {
		return
	}
	switch c := n.accept(message); {
	case c == nil || c.Type == "error":
	case errors.Is(cause, bufio.ErrTooLong):
		c.fail(protocol.MalformedRequest, errors.New("a line must be shorter than 64 KiB"))
	case operations()[c.Type] == nil:
		c.fail(protocol.NotSupported, fmt.Errorf("the type %.100q is not of the kafka workload", c.Type))
	default:
		c.fail(protocol.MalformedRequest, cause)
	}
}

func (c *call) finish(r reply, err error) {
	switch {
	case err == nil:
		r.Type = c.Type + "_ok"
		c.answer(r)
	case errors.Is(err, gateway.ErrUnavailable):
		c.fail(protocol.TemporarilyUnavailable, err)
	default:
		c.fail(protocol.Crash, err)
	}
}

func (c *call) fail(code int, err error) {
	// Maelstrom would take a definite error here for a poll that never happened, though its client has moved on.
	if c.Type == commitOffsets {
		code = protocol.Crash
	}
	c.answer(reply{Type: "error", Code: code, Text: fmt.Sprintf("%.300s", err)})
}

func (c *call) answer(r reply) {
	if waited := time.Since(c.arrived); waited > lastMoment {
		c.node.logger.Printf("dropped the answer to a %s after %v", c.Type, waited)
		return
	}
	r.InReplyTo = *c.MsgID
	if err := c.node.wire.Send(c.client, r); err != nil {
		c.node.end(fmt.Errorf("answering a %s: %w", c.Type, err))
	}
}

func send(g *gateway.Gateway, r request, c *call) error {
	if r.Key == nil || r.Msg == nil {
		return errors.New("a send needs a key and a msg")
	}
	// The value is kept as a poll will write it, so that its length tells what it adds to a line.
	value, err := json.Marshal(r.Msg)
	if err != nil {
		return err
	}
	if keyBytes(*r.Key)+len(value)+maxFramingBytes > maxPollBytes {
		return fmt.Errorf("the key and msg would not fit in a poll of %d bytes", maxPollBytes)
	}
	g.Send(*r.Key, value, func(offset int64, err error) { c.finish(reply{Offset: &offset}, err) })
	return nil
}

func keyBytes(key string) int {
	quoted, _ := json.Marshal(key) // A string always encodes.
	return len(quoted) + len(":[],")
}

// poll leaves out a key with no messages, since an empty list would blind Maelstrom's check for skips.
func poll(g *gateway.Gateway, r request, c *call) error {
	if r.Offsets == nil {
		return errors.New("a poll needs offsets")
	}
	msgs, room := map[string][][2]json.RawMessage{}, maxPollBytes
	for _, key := range slices.Sorted(maps.Keys(r.Offsets)) {
		heading := keyBytes(key)
		for _, m := range g.Read(key, r.Offsets[key]) {
			offset := fmt.Append(nil, m.Offset)
			size := heading + len(offset) + len(m.Value) + len("[,],")
			if size > room {
				break
			}
			msgs[key] = append(msgs[key], [2]json.RawMessage{offset, m.Value})
			room, heading = room-size, 0
		}
	}
	c.finish(reply{Msgs: msgs}, nil)
	return nil
}

func commit(g *gateway.Gateway, r request, c *call) error {
	if r.Offsets == nil {
		return errors.New("a commit needs offsets")
	}
	g.Commit(r.Offsets, func(err error) { c.finish(reply{}, err) })
	return nil
}

func listCommitted(g *gateway.Gateway, r request, c *call) error {
	g.Committed(r.Keys, func(offsets map[string]int64, err error) { c.finish(reply{Offsets: offsets}, err) })
	return nil
}
