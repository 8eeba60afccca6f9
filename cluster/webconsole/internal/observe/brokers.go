package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/labtag"
)

// description is a broker's answer to the first question of a poll: who it is, and how much it knows.
type description struct {
	// Standing has only Broker, and Unknown for the rest, from a release that does not tell.
	labtag.Standing
	addr      string
	clusterID string
	brokers   []Broker
}

// findBrokers asks every address at once, and returns one description for each broker that answered, by id.
func (p *poller) findBrokers(s *State) []description {
	addrs := p.addresses()
	p.lines.keep(func(addr string) bool { return slices.Contains(addrs, addr) })
	answers, errs := p.describeAll(addrs)
	var descriptions []description
	clusterID := p.layout.clusterID
	for i, g := range answers {
		if errs[i] != nil {
			continue
		}
		if clusterID = cmp.Or(clusterID, g.clusterID); g.clusterID != clusterID {
			errs[i] = fmt.Errorf("%s now belongs to cluster %s", g.addr, g.clusterID)
		} else if s.routes[g.Broker] == "" && g.Broker != Unknown {
			s.routes[g.Broker] = g.addr
			descriptions = append(descriptions, g)
		}
	}
	for i, addr := range addrs {
		id := brokerAt(p.layout.brokers, addr)
		if s.routes[id] == "" {
			s.note(id, "the broker at "+addr, errs[i])
		}
	}
	slices.SortFunc(descriptions, func(a, b description) int { return cmp.Compare(a.Broker, b.Broker) })
	return descriptions
}

func (p *poller) describeAll(addrs []string) ([]description, []error) {
	answers, errs := make([]description, len(addrs)), make([]error, len(addrs))
	var asking sync.WaitGroup
	for i, addr := range addrs {
		asking.Go(func() {
			answers[i], errs[i] = ask(p.lines, lineKey{addr, aboutBroker}, p.patience(), func(ctx context.Context, b *kgo.Broker) (description, error) {
				return describeCluster(ctx, b, addr)
			})
		})
	}
	asking.Wait()
	return answers, errs
}

func describeCluster(ctx context.Context, b *kgo.Broker, addr string) (description, error) {
	req := kmsg.NewPtrDescribeClusterRequest()
	req.IncludeFencedBrokers = true
	labtag.Ask(&req.UnknownTags)
	resp, err := req.RequestWith(ctx, b)
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil {
		return description{}, plainly(err)
	}
	g := description{addr: addr, clusterID: resp.ClusterID}
	for _, described := range resp.Brokers {
		g.brokers = append(g.brokers, Broker{
			ID: described.NodeID, Addr: net.JoinHostPort(described.Host, strconv.Itoa(int(described.Port))),
			Rack: orEmpty(described.Rack), Fenced: described.IsFenced, Bytes: Unknown,
		})
	}
	slices.SortFunc(g.brokers, func(a, b Broker) int { return cmp.Compare(a.ID, b.ID) })
	var told bool
	if g.Standing, told = labtag.Get[labtag.Standing](&resp.UnknownTags); !told {
		g.Standing = labtag.Standing{Broker: brokerAt(g.brokers, addr), BrokerEpoch: Unknown, MetadataOffset: Unknown}
	}
	return g, nil
}

// plainly drops franz-go's guess that a broker which hangs up at once must want TLS or SASL.
func plainly(err error) error {
	if _, hungUp := errors.AsType[*kgo.ErrFirstReadEOF](err); hungUp {
		return errors.New("it closed the connection")
	}
	return err
}

func brokerAt(brokers []Broker, addr string) int32 {
	for _, b := range brokers {
		if b.Addr == addr {
			return b.ID
		}
	}
	return Unknown
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
