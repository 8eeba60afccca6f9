// Package maelstromnode joins a broker, a gateway and the Maelstrom transport into a node of Maelstrom's kafka workload.
package maelstromnode

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	protocol "github.com/jepsen-io/maelstrom/demo/go"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/live"
	"github.com/brokerlab/brokerlab/net/maelstrom"
	"github.com/brokerlab/brokerlab/workloads/gateway"
)

const (
	// firstContactDelay lets Maelstrom register every node. A message to one that it lacks silences the sender for good.
	firstContactDelay = 500 * time.Millisecond
	// formingPatience is how long init_ok waits for the cluster to serve, of the 10 seconds that Maelstrom allows.
	formingPatience = 6 * time.Second
)

type node struct {
	config Config
	dir    string
	logger *log.Logger
	wire   *protocol.Node
	// ended takes the first reason to stop.
	ended chan error

	// starting is held while the parts start or stop.
	starting sync.Mutex
	stopped  bool
	// parts is nil before init.
	parts atomic.Pointer[parts]
}

type parts struct {
	self                          string
	nodes                         []string
	network                       *maelstrom.Network
	brokerMachine, gatewayMachine *live.Machine
	// gateway belongs to its machine's turns.
	gateway *gateway.Gateway
}

// Run is a node until its input ends, ctx is done, or the broker halts. It silences the standard logger, to which
// Maelstrom's library copies every message.
func Run(ctx context.Context, config Config, input io.Reader, output io.Writer, logger *log.Logger) error {
	log.SetOutput(io.Discard)
	dir, remove, err := scratch.Dir("brokerlab-maelstrom-")
	if err != nil {
		return err
	}
	n := &node{config: config, dir: dir, logger: logger, wire: protocol.NewNode(), ended: make(chan error, 1)}
	n.wire.Stdout = &lineWriter{output: output}
	n.wire.Handle("init", n.initialize)
	n.wire.Handle(maelstrom.MessageType, n.deliver)
	n.handleRequests()
	go func() { n.end(n.readAll(input)) }()
	select {
	case err = <-n.ended:
	case <-ctx.Done():
	}
	n.stop()
	return errors.Join(err, remove())
}

func (n *node) end(err error) {
	select {
	case n.ended <- err:
	default:
	}
}

func (n *node) readAll(input io.Reader) error {
	lines := &lineReader{input: bufio.NewReaderSize(input, bufio.MaxScanTokenSize)}
	n.wire.Stdin = lines
	for {
		err := n.wire.Run()
		if err == nil || errors.Is(err, lines.err) {
			return err
		}
		n.refuseLine(lines.discard(), err)
	}
}

func (n *node) deliver(message protocol.Message) error {
	// What comes before init is lost, as any message may be.
	if p := n.parts.Load(); p != nil && slices.Contains(p.nodes, message.Src) {
		p.network.Deliver(message.Src, message.Body)
	}
	return nil
}

func (n *node) initialize(message protocol.Message) error {
	ready, err := n.start(message)
	if err != nil {
		n.logger.Printf("refused init: %.300q", err)
		return protocol.NewRPCError(protocol.MalformedRequest, err.Error())
	}
	select {
	case <-ready:
	case <-time.After(formingPatience):
		n.logger.Printf("the cluster has not formed after %v", formingPatience)
	}
	return nil
}

func (n *node) start(message protocol.Message) (ready chan struct{}, err error) {
	n.starting.Lock()
	defer n.starting.Unlock()
	if p := n.parts.Load(); p != nil {
		// The library has already taken the new name.
		n.wire.Init(p.self, p.nodes)
		return nil, fmt.Errorf("this node is %s already", p.self)
	}
	var body protocol.InitMessageBody
	switch err := json.Unmarshal(message.Body, &body); {
	case err != nil:
		return nil, err
	case n.stopped:
		return nil, errors.New("the node is stopping")
	case !slices.Contains(body.NodeIDs, body.NodeID):
		return nil, errors.New("node_ids must include node_id")
	}
	p := &parts{self: body.NodeID, nodes: body.NodeIDs}
	config, err := n.config.broker(p.self, p.nodes, n.dir)
	if err != nil {
		return nil, err
	}
	if len(p.nodes) > 1 {
		time.Sleep(firstContactDelay)
	}
	n.logger.Printf("starting, with data in %q", n.dir)
	p.network = maelstrom.NewNetwork(p.self, func(dest string, body json.RawMessage) error { return n.wire.Send(dest, body) })
	p.brokerMachine = n.boot("broker", p.network, func(h host.Host) { broker.Start(h, config) })
	ready = make(chan struct{})
	p.gatewayMachine = n.boot("gateway", p.network, func(h host.Host) {
		p.gateway = gateway.Start(h, n.config.gateway, []string{p.self + brokerPort}, func() { close(ready) })
	})
	n.parts.Store(p)
	return ready, nil
}

func (n *node) boot(name string, network *maelstrom.Network, boot func(host.Host)) *live.Machine {
	machine := live.NewMachine(name, live.Options{Transport: network})
	machine.Start(host.Process{
		Boot: boot,
		Events: func(e event.Event) {
			if _, routine := e.(event.LogSyncing); !routine {
				n.logger.Print(e)
			}
		},
		Exited: func(err error) {
			if failure, ok := errors.AsType[*host.PanicError](err); ok {
				n.logger.Print(failure.Stack)
			}
			n.end(fmt.Errorf("the %s halted: %w", name, err))
		},
	})
	return machine
}

func (n *node) stop() {
	n.starting.Lock()
	defer n.starting.Unlock()
	n.stopped = true
	if p := n.parts.Load(); p != nil {
		p.network.Close()
		p.gatewayMachine.Close()
		p.brokerMachine.Close()
	}
}
