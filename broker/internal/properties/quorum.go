package properties

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	switch {
	case len(n.Voters) == 0:
		return n.parseBootstrapServers()
	case n.IsController && !n.isVoter(n.ID):
		return fmt.Errorf("node %d is not in controller.quorum.voters: list it there, or set process.roles=broker", n.ID)
	case !n.IsController && n.isVoter(n.ID):
		return fmt.Errorf("node.id=%d belongs to a voter in controller.quorum.voters: choose another id, or add controller to process.roles", n.ID)
	}
	return nil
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
	var port int32
	for _, addr := range n.Controllers {
		var ok bool
		if _, port, ok = splitAddr(addr); !ok {
			return fmt.Errorf("controller.quorum.bootstrap.servers: %q is not HOST:PORT", addr)
		}
	}
	if !n.IsController {
		return nil
	}
	if len(n.Controllers) > 1 || port != n.ControllerListeners[0].Port {
		return fmt.Errorf("node %d is not the only address in controller.quorum.bootstrap.servers: "+
			"list every controller in controller.quorum.voters, or set process.roles=broker", n.ID)
	}
	n.Voters = []quorum.Peer{{ID: n.ID, Addr: n.Controllers[0]}}
	return nil
}
