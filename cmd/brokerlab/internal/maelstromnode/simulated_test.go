package maelstromnode

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/sim"
	"github.com/brokerlab/brokerlab/workloads/gateway"
)

const simulatedKeys = 12

// simulated is brokers and gateways with a node's settings, in the simulator, where time can be asserted on.
type simulated struct {
	*sim.World
	t        *testing.T
	nodes    []string
	gateways map[string]*gateway.Gateway
	sends    []*sent
}

// sent is a send, whose value is its index in sends.
type sent struct {
	node, key string
	answers   int
	offset    int64
	err       error
}

func startSimulated(t *testing.T, count int, seed uint64) *simulated {
	s := &simulated{World: sim.NewWorld(sim.Options{Seed: seed}), t: t, gateways: map[string]*gateway.Gateway{}}
	t.Cleanup(s.Close)
	for i := range count {
		s.nodes = append(s.nodes, fmt.Sprint("n", i))
	}
	config, err := ParseConfig(nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	ready := 0
	for _, node := range s.nodes {
		brokerConfig, err := config.broker(node, s.nodes, "/data")
		if err != nil {
			t.Fatal(err)
		}
		s.Machine(node).Start(host.Process{
			Boot: func(h host.Host) {
				broker.Start(h, brokerConfig)
				s.gateways[node] = gateway.Start(h, config.gateway, []string{node + brokerPort}, func() { ready++ })
			},
			Exited: func(err error) { t.Errorf("%s halted: %v", node, err) },
		})
	}
	if !s.RunUntil(func() bool { return ready == count }, formingPatience) {
		t.Fatalf("%d of %d gateways became ready", ready, count)
	}
	return s
}

// load sends through every gateway five times a second, and returns those sends.
func (s *simulated) load(duration time.Duration) []*sent {
	first := len(s.sends)
	for end := s.Now() + duration; s.Now() < end; s.RunFor(200 * time.Millisecond) {
		for _, node := range s.nodes {
			value, began := len(s.sends), s.Now()
			send := &sent{node: node, key: strconv.Itoa(value / len(s.nodes) % simulatedKeys)}
			s.sends = append(s.sends, send)
			s.Machine(node).Post(func() {
				s.gateways[node].Send(send.key, []byte(strconv.Itoa(value)), func(offset int64, err error) {
					send.answers, send.offset, send.err = send.answers+1, offset, err
					if waited := s.Now() - began; waited >= lastMoment {
						s.t.Errorf("send %d was answered after %v", value, waited)
					}
				})
			})
		}
	}
	return s.sends[first:]
}

// cutOff parts as large a minority as there can be from the rest.
func (s *simulated) cutOff(random *rand.Rand) (minority map[string]bool, heal func()) {
	minority = map[string]bool{}
	for _, i := range random.Perm(len(s.nodes))[:len(s.nodes)/2] {
		minority[s.nodes[i]] = true
	}
	var undos []func()
	for _, from := range s.nodes {
		for _, to := range s.nodes {
			if minority[from] != minority[to] {
				undos = append(undos, s.Network().Cut(from, to))
			}
		}
	}
	return minority, func() {
		for _, undo := range undos {
			undo()
		}
	}
}

// checkLogs compares what one gateway has read with what every sender was told.
func (s *simulated) checkLogs(reader string) {
	found := map[int]int64{}
	for key := range simulatedKeys {
		latest := map[string]int{}
		for _, m := range s.gateways[reader].Read(strconv.Itoa(key), 0) {
			value, _ := strconv.Atoi(string(m.Value))
			if _, twice := found[value]; twice || value < latest[s.sends[value].node] {
				s.t.Errorf("%s read send %d twice or out of order", reader, value)
			}
			found[value], latest[s.sends[value].node] = m.Offset, value
		}
	}
	for value, send := range s.sends {
		offset, landed := found[value]
		if send.answers != 1 || send.err == nil && (!landed || offset != send.offset) || landed && errors.Is(send.err, gateway.ErrUnavailable) {
			s.t.Errorf("send %d is %+v, and %s read it: %v, at %d", value, *send, reader, landed, offset)
		}
	}
}

func TestTheMajorityServesAndTheMinorityRefusesHalfwayThroughACut(t *testing.T) {
	for _, count := range []int{3, 5} {
		// On 5 nodes, the last two put both silent nodes in the way of a search for the leader or the controller.
		for _, seed := range []uint64{0, 1, 24, 41} {
			t.Run(fmt.Sprintf("%d nodes, seed %d", count, seed), func(t *testing.T) {
				s, random := startSimulated(t, count, seed), rand.New(rand.NewPCG(seed, 0))
				for cut := range 3 {
					minority, heal := s.cutOff(random)
					s.load(5 * time.Second)
					late := s.load(5 * time.Second)
					heal()
					s.load(5 * time.Second)
					for _, send := range late {
						if minority[send.node] && !errors.Is(send.err, gateway.ErrUnavailable) || !minority[send.node] && send.err != nil {
							t.Fatalf("late in cut %d, of %v, a send through %s got %v", cut, minority, send.node, send.err)
						}
					}
				}
				s.RunFor(gateway.Patience)
				for _, node := range s.nodes {
					s.checkLogs(node)
				}
			})
		}
	}
}
