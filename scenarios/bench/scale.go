package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"
)

const scaleMethod = "One brokerlab node, driven over raw sockets with ready-made batches, and one request in flight on each. " +
	"A log of 16 KB batches grows on one broker. At each size it is synced, and then takes turns of appends and of fetches of " +
	"one batch at a random offset, five turns in a round. Each fetch must return the right number of bytes. The log is in the page " +
	"cache as far as memory allows. The targets compare the largest size, turn by turn, with a second broker whose log has the " +
	"smallest. Memory is the resident set of the process that wrote the log. A restart runs from the start of the process, after a " +
	"graceful stop, to its first acknowledged append. The log of 1,000 segments has as many as a terabyte has, but of 1 MiB each, " +
	"so their indexes are shorter. For partitions and clients, each client appends a 1 KB batch and fetches it back, " +
	"over and over. A connection serves one partition, so a client with several takes them in turn."

// turnsPerRound makes turns short, so that both logs of a pair meet the same disturbances.
const turnsPerRound = 5

// scaleSizes is how far the suite goes.
type scaleSizes struct {
	logBytes            []int64
	segments            []int
	partitions, clients []int
	// turnRequests is how many appends, and how many fetches, make a turn on a log.
	turnRequests int
	// crowdRequests is how many requests all clients together make in a round.
	crowdRequests int
}

var (
	fullScale = scaleSizes{[]int64{1e9, 2e9, 5e9, 10e9}, []int{10, 1000}, []int{1, 10, 100, 1000}, []int{10, 100, 1000, 5000}, 500, 40_000}
	// Below about 150 MB a broker has not yet grown its heap to the size that it then keeps.
	quickScale = scaleSizes{[]int64{150e6, 600e6}, []int{10, 100}, []int{1, 100}, []int{10, 500}, 100, 10_000}
)

func scaleSuite(ctx context.Context, s *session) (Suite, []Target, error) {
	suite, sizes := Suite{Method: scaleMethod}, fullScale
	if s.Quick {
		sizes = quickScale
	}
	appended := int64(s.Rounds * turnsPerRound * sizes.turnRequests * len(logBatch()))
	if err := requireRoom(s.dir, sizes.logBytes[0]+sizes.logBytes[len(sizes.logBytes)-1]+2*appended); err != nil {
		return suite, nil, err
	}
	cases, targets, err := growLog(ctx, s, sizes)
	suite.Cases = cases
	for _, part := range []func(context.Context, *session, scaleSizes) ([]Case, error){manySegments, manyPartitions, manyClients} {
		if err == nil {
			cases, err = part(ctx, s, sizes)
			suite.Cases = append(suite.Cases, cases...)
		}
	}
	return suite, targets, err
}

func growLog(ctx context.Context, s *session, sizes scaleSizes) (cases []Case, targets []Target, err error) {
	smallest, largest := sizes.logBytes[0], sizes.logBytes[len(sizes.logBytes)-1]
	control, err := s.startLog(ctx, smallest, nil)
	if err != nil {
		return nil, nil, err
	}
	defer control.close()
	growing, err := s.startLog(ctx, smallest, nil)
	if err != nil {
		return nil, nil, err
	}
	defer growing.close()

	var measured []logFigures
	for _, size := range sizes.logBytes {
		name, logs := "A log of "+gigabytes(size), []*filledLog{growing}
		s.progress("%s", name)
		if err := growing.fill(size); err != nil {
			return cases, nil, err
		}
		if size == largest {
			logs = append(logs, control)
		}
		if measured, err = measureLogs(ctx, s.Rounds, sizes.turnRequests, sizes.turnRequests, logs); err != nil {
			return cases, nil, err
		}
		cases = append(cases, Case{Name: name, Series: "Size of the log", Axis: "GB", X: float64(size) / 1e9, Entries: measured[0].entries()})
	}
	large, small := measured[0], measured[1]
	cases = append(cases, Case{Name: "A second log of " + gigabytes(smallest) + ", in turn with the largest", Entries: small.entries()})
	against := fmt.Sprintf(" at %s against %s", gigabytes(largest), gigabytes(smallest))
	return cases, []Target{
		atMost("Append"+against, "within 1.2 times", ratio(large.append, small.append), 1.2),
		atMost("Random fetch"+against, "within 1.2 times", ratio(large.fetch, small.fetch), 1.2),
		atMost("Resident memory"+against, "flat: within 1.2 times", ratio(large.memory, small.memory), 1.2),
	}, nil
}

func manySegments(ctx context.Context, s *session, sizes scaleSizes) (cases []Case, err error) {
	const segmentBytes = 1 << 20
	var logs []*filledLog
	for _, count := range sizes.segments {
		name := "A log of " + counted(count, "segment")
		s.progress("%s", name)
		bytes := int64(count * (segmentBytes - segmentBytes%len(logBatch())))
		l, err := s.startLog(ctx, bytes, map[string]string{"segment.bytes": strconv.Itoa(segmentBytes)})
		if err != nil {
			return nil, err
		}
		defer l.close()
		if files, err := l.segments(); err != nil {
			return nil, err
		} else if len(files) != count {
			return nil, fmt.Errorf("the log has %d segments instead of %d", len(files), count)
		}
		logs = append(logs, l)
		cases = append(cases, Case{
			Name: name, Series: "Segments", Axis: "segments", X: float64(count), Settings: []Setting{{"segment.bytes", strconv.Itoa(segmentBytes)}},
		})
	}
	// Appends would add segments.
	measured, err := measureLogs(ctx, s.Rounds, 0, sizes.turnRequests, logs)
	if err != nil {
		return nil, err
	}
	for i, m := range measured {
		cases[i].Entries = soleEntry(m.fetch, m.memory, m.restart)
	}
	return cases, nil
}

type logFigures struct{ append, fetch, memory, restart Figure }

func (f logFigures) entries() []Entry { return soleEntry(f.append, f.fetch, f.memory, f.restart) }

func soleEntry(figures ...Figure) []Entry { return []Entry{{Contender: "brokerlab", Figures: figures}} }

// measureLogs lets the logs take turns, and then restarts their brokers.
func measureLogs(ctx context.Context, rounds, appends, fetches int, logs []*filledLog) ([]logFigures, error) {
	turns, err := alternate(ctx, rounds*turnsPerRound, logs, func(l *filledLog) (logTurn, error) { return l.turn(appends, fetches) })
	if err != nil {
		return nil, err
	}
	restarts, err := alternate(ctx, rounds, logs, func(l *filledLog) (time.Duration, error) { return l.restart(ctx) })
	if err != nil {
		return nil, err
	}
	figures := make([]logFigures, len(logs))
	for i := range logs {
		figures[i] = logFigures{
			append:  figureOf("append", "µs", turns[i], func(t logTurn) float64 { return t.append.Seconds() * 1e6 }),
			fetch:   figureOf("random fetch", "µs", turns[i], func(t logTurn) float64 { return t.fetch.Seconds() * 1e6 }),
			memory:  figureOf("resident memory", "MiB", turns[i], func(t logTurn) float64 { return float64(t.residentBytes) / (1 << 20) }),
			restart: figureOf("restart", "ms", restarts[i], func(d time.Duration) float64 { return d.Seconds() * 1e3 }),
		}
	}
	return figures, nil
}

// logTurn has the mean time of each kind of request.
type logTurn struct {
	append, fetch time.Duration
	residentBytes int64
}

func (l *filledLog) turn(appends, fetches int) (t logTurn, err error) {
	if t.append, err = meanTime(appends, func() error { return l.append(1) }); err != nil {
		return t, err
	}
	if t.fetch, err = meanTime(fetches, func() error { return l.fetch(rand.N(l.batches), 1) }); err != nil {
		return t, err
	}
	usage, err := l.Usage()
	t.residentBytes = usage.RSS
	return t, err
}

func meanTime(count int, request func() error) (time.Duration, error) {
	start := time.Now()
	for range count {
		if err := request(); err != nil {
			return 0, err
		}
	}
	return time.Since(start) / time.Duration(max(count, 1)), nil
}
