package properties

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
)

func (n *Node) parseQuorum() error {
	for _, entry := range n.Values.List("controller.quorum.voters") {
		digits, addr, _ := strings.Cut(entry, "@")
		id, err := strconv.ParseUint(digits, 10, 31)
		if _, _, ok := splitAddr(addr); err != nil || !ok {
			return fmt.Errorf("controller.quorum.voters: %q is not ID@HOST:PORT", entry)
		}
		if n.isVoter(int32(id)) {
			return fmt.Errorf("controller.quorum.voters lists node %d twice", id)
		}
		n.Voters = append(n.Voters, quorum.Peer{ID: int32(id), Addr: addr})
		n.Controllers = append(n.Controllers, addr)
	}
	if len(n.Voters) == 0 {
		return n.parseBootstrapServers()
	}
	return nil
}

// misfit says how the node's roles disagree with its listeners or its quorum, if they do.
func (n *Node) misfit() string {
	switch {
	case !n.IsController && len(n.ControllerListeners) > 0:
		return fmt.Sprintf("a node that is only a broker cannot have the listener %s", n.ControllerListeners[0].Listener)
	case !n.IsController && n.isVoter(n.ID):
		return fmt.Sprintf("node.id=%d belongs to a voter in controller.quorum.voters: choose another id, or add controller to process.roles", n.ID)
	case !n.IsController:
		return ""
	case len(n.ControllerListeners) == 0:
		return "a controller needs one of its listeners named in controller.listener.names, such as " +
			"listeners=PLAINTEXT://:9092,CONTROLLER://:9093 with controller.listener.names=CONTROLLER"
	case len(n.Voters) == 0:
		return fmt.Sprintf("node %d is not the only address in controller.quorum.bootstrap.servers: "+
			"list every controller in controller.quorum.voters, or set process.roles=broker", n.ID)
	case !n.isVoter(n.ID):
		return fmt.Sprintf("node %d is not in controller.quorum.voters: list it there, or set process.roles=broker", n.ID)
	case len(n.Voters) == 1 && !n.mayAnswerAt(n.Voters[0].Addr):
		return fmt.Sprintf("the only voter is at %s, and this controller listens on %s", n.Voters[0].Addr, n.ControllerListeners[0].Addr())
	}
	return ""
}

// mayAnswerAt reports whether addr could be this node's controller listener. Host names get the benefit of the doubt.
func (n *Node) mayAnswerAt(addr string) bool {
	host, port, _ := splitAddr(addr)
	return slices.ContainsFunc(n.ControllerListeners, func(own metadata.Endpoint) bool {
		wanted, bound := net.ParseIP(canonicalHost(host)), net.ParseIP(canonicalHost(own.Host))
		return own.Port == port && (wanted == nil || bound == nil || bound.IsUnspecified() || wanted.Equal(bound))
	})
}

func (n *Node) isVoter(id int32) bool {
	return slices.ContainsFunc(n.Voters, func(voter quorum.Peer) bool { return voter.ID == id })
}

// parseBootstrapServers lets a controller vote alone when the only address given is its own.
func (n *Node) parseBootstrapServers() error {
	n.Controllers = n.Values.List("controller.quorum.bootstrap.servers")
	if len(n.Controllers) == 0 {
		return errors.New("the quorum's address is missing: set controller.quorum.voters=ID@HOST:PORT,... or controller.quorum.bootstrap.servers=HOST:PORT")
	}
	for _, addr := range n.Controllers {
		if _, _, ok := splitAddr(addr); !ok {
			return fmt.Errorf("controller.quorum.bootstrap.servers: %q is not HOST:PORT", addr)
		}
	}
	if n.IsController && len(n.Controllers) == 1 && n.mayAnswerAt(n.Controllers[0]) {
		n.Voters = []quorum.Peer{{ID: n.ID, Addr: n.Controllers[0]}}
	}
	return nil
}
