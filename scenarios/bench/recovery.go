package bench

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/brokerlab/brokerlab/workloads/load"
)

const recoveryMethod = "One brokerlab node gets topics of 10,000 partitions, and one acknowledged record in each partition. In each round it is " +
	"killed with SIGKILL and started again. The clock, and the count of its CPU time, run from the start of the process until it has " +
	"answered ListOffsets for every partition. A consumer then reads every record back. The lines are all that the process has logged by then."

const (
	// recoveryTopicPartitions is the most that one request may create.
	recoveryTopicPartitions = 10_000
	// partitionDiskBytes is a block each for a partition's folder and its small files.
	partitionDiskBytes = 5 * 4096
)

// uncleanStart is one start after a kill, until every partition is served.
type uncleanStart struct {
	elapsed, cpu time.Duration
	logLines     int
}

func recoverySuite(ctx context.Context, s *session) (Suite, []Target, error) {
	suite, partitions := Suite{Method: recoveryMethod}, 50_000
	if s.Quick {
		partitions = 1000
	}
	if err := requireRoom(s.dir, int64(partitions)*partitionDiskBytes); err != nil {
		return suite, nil, err
	}
	b, err := s.startEmptyBroker(ctx)
	if err != nil {
		return suite, nil, err
	}
	defer b.close()
	topics := load.WideTopics{Cluster: b.cluster(), Partitions: min(partitions, recoveryTopicPartitions)}
	for i := range partitions / topics.Partitions {
		topics.Names = append(topics.Names, fmt.Sprint(loneTopic, i))
	}
	s.progress("writing to %d partitions", partitions)
	if err := topics.Fill(ctx); err != nil {
		return suite, nil, err
	}
	var starts []uncleanStart
	for range s.Rounds {
		start, err := b.killAndStart(ctx, topics)
		if err != nil {
			return suite, nil, err
		}
		s.progress("served them again after %v", start.elapsed.Round(time.Millisecond))
		starts = append(starts, start)
	}
	name := fmt.Sprintf("Start after kill -9, %d partitions", partitions)
	cpu := figureOf("broker's CPU", "s", starts, func(u uncleanStart) float64 { return u.cpu.Seconds() })
	lines := figureOf("logged", "lines", starts, func(u uncleanStart) float64 { return float64(u.logLines) })
	suite.Cases = []Case{{
		Name:     name,
		Settings: []Setting{{"topics", strconv.Itoa(len(topics.Names))}, {"records in each partition", "1"}},
		Entries:  soleEntry(cpu, figureOf("until all are served", "s", starts, func(u uncleanStart) float64 { return u.elapsed.Seconds() }), lines),
	}}
	return suite, []Target{
		atMost(name+": CPU", "at most 15 s", cpu, 15),
		atMost(name+": log", "no line for each partition: at most 50 lines", lines, 50),
	}, nil
}

// killAndStart fails unless every record is there afterwards.
func (b *loneBroker) killAndStart(ctx context.Context, topics load.WideTopics) (start uncleanStart, err error) {
	b.Kill()
	if err := os.Remove(b.LogFile()); err != nil {
		return start, err
	}
	began := time.Now()
	if err := b.Start(ctx); err != nil {
		return start, err
	}
	if err := b.AwaitServing(ctx); err != nil {
		return start, err
	}
	if err := topics.AwaitLeaders(ctx); err != nil {
		return start, err
	}
	elapsed := time.Since(began)
	usage, err := b.Usage()
	if err != nil {
		return start, err
	}
	if err := topics.Verify(ctx); err != nil {
		return start, err
	}
	logged, err := os.ReadFile(b.LogFile())
	return uncleanStart{elapsed, usage.CPU, bytes.Count(logged, []byte("\n"))}, err
}
