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
	"github.com/brokerlab/brokerlab/internal/suggest"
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
		return fmt.Sprintf("controller.quorum.bootstrap.servers is %s, and this controller listens on %s: "+
			"make them agree, or set process.roles=broker", n.Controllers[0], n.ControllerListeners[0].Addr())
	case !n.isVoter(n.ID):
		return fmt.Sprintf("node %d is not in controller.quorum.voters: list it there, or set process.roles=broker", n.ID)
	case len(n.Voters) == 1 && !n.mayAnswerAt(n.Voters[0].Addr):
		return fmt.Sprintf("the only voter is at %s, and this controller listens on %s", n.Voters[0].Addr, n.ControllerListeners[0].Addr())
	}
	return ""
}

// mayAnswerAt reports whether addr could be this node's controller listener.
func (n *Node) mayAnswerAt(addr string) bool {
	return slices.ContainsFunc(n.ControllerListeners, func(own metadata.Endpoint) bool { return mayBeAt(own, addr) })
}

// mayBeAt gives host names the benefit of the doubt.
func mayBeAt(listener metadata.Endpoint, addr string) bool {
	host, port, _ := splitAddr(addr)
	wanted, bound := net.ParseIP(canonicalHost(host)), net.ParseIP(canonicalHost(listener.Host))
	return listener.Port == port && (wanted == nil || bound == nil || bound.IsUnspecified() || wanted.Equal(bound))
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
	switch {
	case !n.IsController:
	case len(n.Controllers) > 1:
		return fmt.Errorf("a quorum of several controllers is fixed, and needs their ids: in each controller's file, write this line "+
			"in place of controller.quorum.bootstrap.servers, with each one's node.id\n  controller.quorum.voters=ID@%s",
			strings.Join(n.Controllers, ",ID@"))
	case n.mayAnswerAt(n.Controllers[0]):
		n.Voters = []quorum.Peer{{ID: n.ID, Addr: n.Controllers[0]}}
	}
	return nil
}

// checkControllerName finds a listener that was meant for the controller, and that controller.listener.names misses.
func (n *Node) checkControllerName() error {
	if len(n.ControllerListeners) > 0 || len(n.BrokerListeners) < 2 || !n.IsController && len(n.Values.List("process.roles")) > 0 {
		return nil
	}
	for _, listener := range n.BrokerListeners {
		_, alike := suggest.Closest(listener.Listener, n.controllerNames())
		atQuorum := slices.ContainsFunc(n.Controllers, func(addr string) bool { return mayBeAt(listener, addr) })
		if atQuorum && alike || n.IsController && (atQuorum || alike) {
			return fmt.Errorf("controller.listener.names is %.100s, and no listener has that name: write controller.listener.names=%s",
				strings.Join(n.controllerNames(), ","), listener.Listener)
		}
	}
	return nil
}
