package maelstromtest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
)

// client is one of Maelstrom's workers. It talks to one node, one request at a time, and never retries.
type client struct {
	net        *network
	ledger     *ledger
	name, node string
	// incarnation goes up, and the positions are forgotten, after each unknown outcome.
	incarnation int
	positions   map[string]int64
}

func newClient(net *network, l *ledger, node string) *client {
	return &client{net: net, ledger: l, name: fmt.Sprint("c", net.lastID.Add(1)), node: node, positions: map[string]int64{}}
}

func (c *client) call(asked request) reply {
	return c.net.call(fmt.Sprintf("%s-%d", c.name, c.incarnation), c.node, asked, requestTimeout)
}

func (c *client) record(e history.Entry) {
	e.Client, e.Incarnation = c.name, c.incarnation
	c.ledger.record(e)
}

func (c *client) crash() {
	c.incarnation++
	c.positions = map[string]int64{}
}

func (c *client) finish(r reply) bool {
	c.ledger.count(r.isOK())
	if !r.isOK() && !r.isDefiniteError() {
		c.crash()
	}
	return r.isOK()
}

// step does one operation of Maelstrom's mix. It assigns more often than Maelstrom, so that a short run's polls
// have keys to read.
func (c *client) step() {
	switch draw := rand.IntN(256); {
	case draw == 0:
		c.crash()
	case draw <= 16 || len(c.positions) == 0:
		keys := []string{c.ledger.keyAt(randomSlot()), c.ledger.keyAt(randomSlot())}
		if rand.IntN(3) == 0 {
			keys = slices.AppendSeq(keys, maps.Keys(c.positions))
		}
		slices.Sort(keys)
		c.assign(slices.Compact(keys))
	case draw%2 == 0:
		c.send(randomSlot())
	default:
		c.poll()
	}
}

func (c *client) send(slot int) bool {
	key, value := c.ledger.nextWrite(slot)
	c.record(history.Entry{Type: history.Invoke, Op: history.OpSend, Topic: key, Records: []history.Record{recordOf(key, 0, value)}})
	r := c.call(request{Type: "send", Key: key, Msg: value})
	outcome := history.Unknown
	switch {
	case r.isOK():
		outcome = history.OK
	case r.isDefiniteError():
		outcome = history.Fail
	}
	c.record(history.Entry{Type: outcome, Op: history.OpSend, Topic: key, Offset: r.Offset, Reason: r.Text})
	return c.finish(r)
}

// assign keeps the position of a key that the client has, and starts a new one at 0, whatever is committed.
func (c *client) assign(keys []string) bool {
	r := c.call(request{Type: "list_committed_offsets", Keys: keys})
	c.ledger.count(r.isOK())
	if !r.isOK() {
		return false
	}
	for key, offset := range r.Offsets {
		if !c.ledger.wasCommitted(key, offset) {
			c.net.breach(fmt.Errorf("%s lists offset %d of key %q, which nobody committed", c.node, offset, key))
		}
	}
	before := c.positions
	c.positions = map[string]int64{}
	for _, key := range keys {
		position, kept := before[key]
		if c.positions[key] = position; !kept {
			c.record(history.Entry{Type: history.OK, Op: history.OpSeek, Topic: key, Reason: history.SeekStart})
		}
	}
	return true
}

// poll reads, moves on, and then commits what it read.
func (c *client) poll() (read map[string][]history.Record, ok bool) {
	r := c.call(request{Type: "poll", Offsets: maps.Clone(c.positions)})
	read, last := map[string][]history.Record{}, map[string]int64{}
	for key, pairs := range r.Msgs {
		for _, pair := range pairs {
			read[key], last[key] = append(read[key], recordOf(key, pair[0], pair[1])), pair[0]
		}
		c.record(history.Entry{Type: history.OK, Op: history.OpPoll, Topic: key, Offset: c.positions[key], Records: read[key]})
		c.positions[key] = last[key] + 1
	}
	if len(last) > 0 {
		c.ledger.noteCommits(last)
		r = c.call(request{Type: "commit_offsets", Offsets: last})
	}
	return read, c.finish(r)
}

// readAll is Maelstrom's final polls: every key from 0, five times a second. It stops once it is past every offset
// that any client was told of, and otherwise reports the keys on which it is stuck.
func (c *client) readAll(limit time.Duration) {
	keys, ends := c.ledger.keysAndEnds()
	logs := map[string][]history.Record{}
	isBehind := func(key string) bool { return endOf(logs[key]) < ends[key] }
	pace := time.NewTicker(200 * time.Millisecond)
	defer pace.Stop()
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); <-pace.C {
		if len(c.positions) == 0 {
			if clear(logs); !c.assign(keys) {
				continue
			}
		}
		read, ok := c.poll()
		if !ok {
			continue
		}
		for key, records := range read {
			logs[key] = append(logs[key], records...)
		}
		if !slices.ContainsFunc(keys, isBehind) {
			break
		}
	}
	for _, key := range keys {
		c.ledger.offerFinalLog(key, logs[key])
		if isBehind(key) {
			c.record(history.Entry{Type: history.Fail, Op: history.OpDrain, Topic: key})
		}
	}
}
