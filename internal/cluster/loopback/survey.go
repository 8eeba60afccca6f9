package loopback

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
)

// survey is the cluster as it stands within one turn of the director. Its checks return what is amiss, or nil.
type survey struct {
	cluster *Cluster
	servers []cluster.ServerStatus
	voters  []cluster.ServerStatus
	// controller is the name of the active one, unless there is none or it is cut off from its quorum.
	controller string
}

func (c *Cluster) survey() survey {
	s := survey{cluster: c, servers: c.inner.Servers()}
	for _, server := range s.servers {
		if c.spec.Votes(server.ID) {
			s.voters = append(s.voters, server)
		}
	}
	if id, ok := c.inner.View().ActiveController(); ok && s.reachesQuorum(s.server(id)) {
		s.controller = s.server(id).Name
	}
	return s
}

// reachesQuorum reports whether a node's links to a majority of the voters are open.
func (s survey) reachesQuorum(server cluster.ServerStatus) bool {
	reached := 0
	for _, voter := range s.voters {
		if !s.cluster.network.isCut(server.Name, voter.Name) {
			reached++
		}
	}
	return reached > len(s.voters)/2
}

// server has no name for a broker that joined from another process.
func (s survey) server(id int32) cluster.ServerStatus {
	if i := slices.IndexFunc(s.servers, func(server cluster.ServerStatus) bool { return server.ID == id }); i >= 0 {
		return s.servers[i]
	}
	return cluster.ServerStatus{ID: id}
}

func isBroker(server cluster.ServerStatus) bool { return server.ID < cluster.FirstControllerID }

// runs takes the controller's word for a broker in another process.
func (s survey) runs(server cluster.ServerStatus) error {
	switch state := stateOf(server); {
	case server.Name == "":
	case state != Running:
		return fmt.Errorf("%s is %s", server.Name, state)
	case server.Fenced:
		return fmt.Errorf("%s is fenced", server.Name)
	}
	return nil
}

// serves also objects to a node that is about to be fenced.
func (s survey) serves(server cluster.ServerStatus) error {
	if err := s.runs(server); err != nil {
		return err
	}
	if s.cluster.network.isCut(server.Name, s.controller) || s.controller == "" && !s.reachesQuorum(server) {
		return fmt.Errorf("%s is cut off from the controllers", server.Name)
	}
	return nil
}

func (s survey) ready() error {
	for _, server := range s.servers {
		if err := s.serves(server); err != nil {
			return err
		}
	}
	if s.controller == "" {
		return errors.New("there is no active controller")
	}
	return nil
}

func (s survey) led(p event.PartitionChanged) error {
	if p.Leader == event.NoLeader {
		return errors.New(p.String())
	}
	leader := s.server(p.Leader)
	if err := s.serves(leader); err != nil {
		return fmt.Errorf("%s, but %w", p, err)
	}
	if leader.Name != "" && s.cluster.leading[replica{p.TopicPartition, p.Leader}] != (leadership{leader.Incarnation, p.LeaderEpoch}) {
		return fmt.Errorf("%s, but %s has yet to take it up", p, leader.Name)
	}
	return nil
}

func (s survey) inSync(p event.PartitionChanged) error {
	if err := s.led(p); err != nil {
		return err
	}
	leader := s.server(p.Leader)
	for _, id := range p.Replicas {
		follower := s.server(id)
		if err := s.serves(follower); err != nil {
			return fmt.Errorf("%s, but %w", p, err)
		}
		if !slices.Contains(p.ISR, id) {
			return fmt.Errorf("%s, of replicas %v", p, p.Replicas)
		}
		if s.cluster.network.isCut(follower.Name, leader.Name) {
			return fmt.Errorf("%s, but %s is cut off from the leader", p, follower.Name)
		}
	}
	return nil
}

func (s survey) halts() error {
	var halts []error
	for _, server := range s.servers {
		if server.Halt != nil {
			halts = append(halts, fmt.Errorf("%s halted: %w", server.Name, server.Halt))
		}
	}
	return errors.Join(halts...)
}

func (s survey) allBrokersHalted() bool {
	return !slices.ContainsFunc(s.servers, func(server cluster.ServerStatus) bool { return isBroker(server) && server.Halt == nil })
}

// leaderships holds the last that each replica took up. It is kept by replica because only one broker's events are
// in order: one that lags may still announce an epoch of a topic that has since been deleted and made anew.
type leaderships map[replica]leadership

type replica struct {
	event.TopicPartition
	broker int32
}

type leadership struct {
	incarnation int
	epoch       int32
}

func (l leaderships) observe(entry history.Entry) {
	switch e := entry.Event.(type) {
	case event.BecameLeader:
		l[replica{e.TopicPartition, e.Broker}] = leadership{entry.Incarnation, e.Epoch}
	case event.TopicDeleted:
		maps.DeleteFunc(l, func(r replica, _ leadership) bool { return r.Topic == e.Topic })
	}
}
