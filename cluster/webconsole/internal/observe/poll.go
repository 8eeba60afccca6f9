package observe

import (
	"context"
	"slices"
	"sync"
	"time"
)

// How long a poll waits for an answer.
const (
	basePatience       = 750 * time.Millisecond
	patiencePerReplica = 100 * time.Microsecond
)

// poller belongs to the observer's goroutine.
type poller struct {
	options Options
	lines   *lines
	meter   *meter
	layout  *layout
	last    *State
}

func newPoller(ctx context.Context, options Options, m *meter) *poller {
	return &poller{
		options: options, meter: m, layout: &layout{offset: Unknown}, last: &State{},
		lines: &lines{ctx: ctx, options: options, open: map[lineKey]*line{}},
	}
}

func (p *poller) patience() time.Duration {
	return basePatience + time.Duration(p.last.replicas())*patiencePerReplica
}

// report is what one broker said in one poll. A part that it did not give is nil.
type report struct {
	description
	logs     *logs
	groups   *groupReport
	logsErr  error
	groupErr error
}

func (p *poller) poll() *State {
	s := &State{Informant: Unknown, Problems: []Problem{}, routes: map[int32]string{}}
	descriptions := p.findBrokers(s)
	p.learnLayout(s, descriptions)
	s.ClusterID, s.Brokers, s.Topics = p.layout.clusterID, append([]Broker{}, p.layout.brokers...), p.layout.copyTopics()

	reports := map[int32]*report{}
	var asking sync.WaitGroup
	for _, g := range descriptions {
		r := &report{description: g}
		reports[g.Broker] = r
		asking.Go(func() { r.logs, r.logsErr = p.askLogs(g) })
		asking.Go(func() { r.groups, r.groupErr = p.askGroups(g) })
	}
	moves, movesErr := p.askMoves(s)
	asking.Wait()

	for _, g := range descriptions {
		s.note(g.Broker, "offsets", reports[g.Broker].logsErr)
		s.note(g.Broker, string(aboutGroups), reports[g.Broker].groupErr)
	}
	s.note(Unknown, string(aboutMoves), movesErr)
	s.addLogs(reports, p.last)
	s.addMoves(moves, p.last)
	s.addGroups(reports, p.last)
	s.Time = time.Now()
	p.meter.count(s, p.last, reports)
	p.last = s
	return s
}

// note records a problem, unless err is nil.
func (s *State) note(broker int32, what string, err error) {
	if err != nil {
		s.Problems = append(s.Problems, Problem{Broker: broker, What: what, Error: err.Error()})
	}
}

// addresses lists where brokers may be, the bootstrap addresses first.
func (p *poller) addresses() []string {
	addrs := slices.Clone(p.options.Bootstrap)
	for _, b := range p.layout.brokers {
		if !slices.Contains(addrs, b.Addr) {
			addrs = append(addrs, b.Addr)
		}
	}
	return addrs
}
