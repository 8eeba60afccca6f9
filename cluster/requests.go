package cluster

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// The functions that this file hands to the network run outside the director's turns.

func (c *Cluster) dropResponse(f *firing) error {
	return c.intercept(f, func(request []byte) host.Treatment {
		return host.Treatment{IsAnswer: wire.AnswerTo(request), Answer: func([]byte) []byte { return nil }}
	})
}

// refuse keeps requests from their broker, and answers in its place. Like Kafka, it closes the connection of a
// Produce that takes no answer.
func (c *Cluster) refuse(f *firing) error {
	return c.intercept(f, func(request []byte) host.Treatment {
		o, err := wire.Overhear(request)
		if err != nil {
			return host.Treatment{} // Its broker will close the connection.
		}
		return host.Treatment{Substitute: o.Placeholder(), IsAnswer: wire.AnswerTo(request), Answer: func([]byte) []byte {
			if !o.IsAnswered() {
				return nil
			}
			return o.AnswerFrame(wire.Refusal(o.Request, f.ErrorCode))
		}}
	})
}

// throttle lets requests take effect. Their answers ask the client to wait, and the broker reads nothing meanwhile.
func (c *Cluster) throttle(f *firing) error {
	return c.intercept(f, func(request []byte) host.Treatment {
		o, err := wire.Overhear(request)
		if err != nil {
			return host.Treatment{}
		}
		return host.Treatment{Mute: f.Fault.By, IsAnswer: wire.AnswerTo(request), Answer: func(frame []byte) []byte {
			resp, err := o.ReadAnswer(frame)
			if err != nil {
				return frame
			}
			wire.Throttle(o.Request, resp, int32(f.Fault.By.Milliseconds()))
			return o.AnswerFrame(resp)
		}}
	})
}

// intercept treats the fault's requests: those that its nodes send, and unless it is one-way, those that
// they receive. A broker's requests to the controller on its own node count too. Without an API it picks what Kafka's
// byte quotas cover: Produce and Fetch, of clients alone.
func (c *Cluster) intercept(f *firing, treat func(request []byte) host.Treatment) error {
	near, far := f.record.Nodes, namesOf(f.far)
	f.record.Others = far
	joins := func(a, b string) bool { return holds(near, a, nil) && (far == nil || holds(far, b, nil)) }
	picks := func(dialler string, key int16) bool {
		if f.Fault.API != "" {
			return key == f.APIKey
		}
		_, isBroker := fault.BrokerID(dialler)
		return !isBroker && (key == kmsg.Produce.Int16() || key == kmsg.Fetch.Int16())
	}
	f.awaitsRequest = true
	f.onUndo(c.target.Network().Intercept(host.Interception{
		Count: f.Fault.Count,
		Matches: func(dialler, listener string, request []byte) bool {
			header, ok := wire.PeekRequest(request)
			return ok && picks(dialler, header.Key) && (joins(dialler, listener) || !f.Fault.OneWay && joins(listener, dialler))
		},
		Treat: func(_, _ string, request []byte) host.Treatment {
			at := c.target.Clock()
			c.post(func() {
				if f.awaitsRequest {
					f.awaitsRequest = false
					c.recordFault(f, history.Injected, at)
				}
				if f.requests++; c.can.ExternalClients && f.requests == f.Fault.Count {
					c.undo(f)
				}
			})
			return treat(request)
		},
	}))
	return nil
}

// watchWire calls seen, in a turn of the director, for each request or answer that a fault waits for. Those of the
// lab's own machines do not count.
func (c *Cluster) watchWire(p fault.Plan, seen func()) (stop func()) {
	where := p.Fault.Where
	watch := func(topicID [16]byte) func() {
		return c.target.Network().Intercept(host.Interception{
			Matches: func(dialler, listener string, request []byte) bool {
				header, ok := wire.PeekRequest(request)
				_, _, isNode := fault.SplitName(dialler)
				return ok && (isNode || fault.IsExternalClient(dialler)) && (where.API == "" || header.Key == p.WhereAPIKey) &&
					(where.Node == "" || isNamedBy(p.WhereNode[0], dialler) || isNamedBy(p.WhereNode[0], listener))
			},
			Treat: func(_, _ string, request []byte) host.Treatment {
				switch {
				case !isAbout(request, where, topicID):
				case p.Fault.On == fault.OnRequest:
					c.post(seen)
				default:
					return host.Treatment{IsAnswer: wire.AnswerTo(request), Answer: func(frame []byte) []byte {
						c.post(seen)
						return frame
					}}
				}
				return host.Treatment{}
			},
		})
	}
	if where.Topic == "" {
		return watch([16]byte{})
	}
	unwatch := func() {}
	lookup := c.Run(func(a *admin.Client) error {
		return a.Persist(func() error {
			id, err := a.TopicID(where.Topic)
			if err == nil {
				unwatch = watch(id)
			}
			return err
		})
	}, func(error) {})
	return func() {
		lookup.Cancel(ErrEnded)
		unwatch()
	}
}

// isNamedBy is for the selectors that a where takes.
func isNamedBy(s fault.Selector, machine string) bool {
	family, _, _ := fault.SplitName(machine)
	switch s.Kind {
	case fault.Clients:
		return family != fault.BrokerFamily && family != fault.ControllerFamily
	case fault.Family:
		return family == s.Name
	}
	return machine == s.String()
}

func isAbout(request []byte, where fault.Where, topicID [16]byte) bool {
	if where.Topic == "" && where.Group == "" {
		return true
	}
	o, err := wire.Overhear(request)
	if err != nil {
		return false
	}
	named := wire.SubjectsOf(o.Request)
	return (where.Group == "" || slices.Contains(named.Groups, where.Group)) &&
		(where.Topic == "" || slices.Contains(named.Topics, where.Topic) || slices.Contains(named.TopicIDs, topicID))
}
