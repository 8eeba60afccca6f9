package observe

import (
	"sync"
	"time"
)

const (
	maxFrames = 300
	// maxPoints bounds the memory of all frames. With very many busy topics, the past is shorter.
	maxPoints = 100_000
)

// meter turns polls into samples.
type meter struct {
	// These belong to the observer's goroutine.
	pending  map[string]flow
	readings map[int32]counters
	sampled  time.Time

	mu     sync.Mutex
	frames []frame
	points int
	// topics has the id of each topic of the latest frame, by name.
	topics map[string]string
}

// frame is one sample of the cluster and of its topics. Those with nothing to show are left out.
type frame struct {
	time     time.Time
	seconds  float64
	hasBytes bool
	total    point
	// topics are by id, so that a topic does not inherit the past of a deleted one of its name.
	topics map[string]point
}

type point struct {
	flow
	lag     int64
	partial bool
}

// sample closes a frame with all that was counted since the last one.
func (m *meter) sample(s *State) {
	began := m.sampled
	if s.Time.Sub(began) < sampleEvery/2 {
		return // A poll was late, and the rest of its interval is too short to give a steady rate.
	}
	f := frame{time: s.Time, seconds: s.Time.Sub(began).Seconds(), hasBytes: len(m.readings) > 0, topics: map[string]point{}}
	f.total.partial = s.Stale
	lags := lagsOf(s)
	ids := map[string]string{}
	for _, t := range s.Topics {
		if t.Internal {
			continue
		}
		ids[t.Name] = t.ID
		p := lags[t.Name]
		p.flow = m.pending[t.Name]
		for _, partition := range t.Partitions {
			p.partial = p.partial || partition.Stale
		}
		if p != (point{}) {
			f.topics[t.ID] = p
			f.total = point{f.total.plus(p.flow), f.total.lag + p.lag, f.total.partial || p.partial}
		}
	}
	clear(m.pending)
	if m.sampled = s.Time; !began.IsZero() {
		m.keep(f, ids)
	}
}

func lagsOf(s *State) map[string]point {
	lags := map[string]point{}
	for _, g := range s.Groups {
		for _, o := range g.Offsets {
			lags[o.Topic] = point{lag: lags[o.Topic].lag + max(o.Lag, 0), partial: lags[o.Topic].partial || o.Stale}
		}
	}
	return lags
}

func (m *meter) keep(f frame, topics map[string]string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.frames, m.points, m.topics = append(m.frames, f), m.points+len(f.topics), topics
	for len(m.frames) > maxFrames || m.points > maxPoints && len(m.frames) > 1 {
		m.points -= len(m.frames[0].topics)
		m.frames[0] = frame{}
		m.frames = m.frames[1:]
	}
}

func (m *meter) throughput(topic string) Throughput {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := Throughput{Samples: make([]Sample, len(m.frames)), Topics: make(map[string]Sample, len(m.topics))}
	for i, f := range m.frames {
		p := f.total
		if topic != "" {
			p = f.topics[m.topics[topic]]
		}
		t.Samples[i] = f.rates(p)
	}
	for name, id := range m.topics {
		newest := m.frames[len(m.frames)-1]
		t.Topics[name] = newest.rates(newest.topics[id])
	}
	return t
}

func (f frame) rates(p point) Sample {
	s := Sample{
		Time: f.time, Lag: p.lag, Partial: p.partial,
		RecordsIn: float64(p.recordsIn) / f.seconds, RecordsCommitted: float64(p.recordsCommitted) / f.seconds,
	}
	if f.hasBytes {
		s.BytesIn, s.BytesOut = new(float64(p.BytesIn)/f.seconds), new(float64(p.BytesOut)/f.seconds)
	}
	return s
}
