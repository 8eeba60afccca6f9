package cluster

import (
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// HealMajority is HealAll, except that it kills a minority of the servers and keeps them down until the next
// HealAll. It returns their ids: none, if the cluster is too small to spare a node.
func (c *Cluster) HealMajority() (dead []int32) {
	f := &firing{nodes: c.drawMinority()}
	if len(f.nodes) == 0 {
		c.HealAll()
		return nil
	}
	c.CheckAgreement() // which reads only the brokers that run
	for _, n := range f.nodes {
		dead = append(dead, n.ID)
		n.heldDownBy = append(n.heldDownBy, f)
		f.onUndo(func() { n.release(f) })
		if n.life != nil {
			n.kill()
		}
	}
	names := namesOf(f.nodes)
	c.lastFault++
	f.record = history.FaultRecord{
		ID: c.lastFault, Verb: fault.Kill, Nodes: names, Text: "kill " + strings.Join(names, ", ") + " as the minority that is healed last",
	}
	c.recordFault(f, history.Injected, c.target.Clock())
	c.HealAll()
	c.active = append(c.active, f)
	return dead
}

// drawMinority picks as many servers as it can while they are fewer than half of the voters and of the brokers,
// beginning with those that a fault holds down. Brokers that faults added do not raise the limit, since clients
// can bootstrap only from the declared ones.
func (c *Cluster) drawMinority() (minority []*node) {
	servers := filter(c.nodes, func(n *node) bool { return !n.isClient() })
	c.director.Rand().Shuffle(len(servers), func(i, j int) { servers[i], servers[j] = servers[j], servers[i] })
	held := filter(servers, func(n *node) bool { return len(n.heldDownBy) > 0 })
	spareVoters, spareBrokers := (c.scope.Voters-1)/2, (c.spec.Brokers-1)/2
	for _, n := range slices.Concat(held, without(servers, held)) {
		if n.Voter && spareVoters == 0 || n.isBroker() && spareBrokers == 0 {
			continue
		}
		if n.Voter {
			spareVoters--
		}
		if n.isBroker() {
			spareBrokers--
		}
		minority = append(minority, n)
	}
	return minority
}
