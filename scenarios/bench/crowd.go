package bench

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"

	"github.com/brokerlab/brokerlab/workloads/load"
)

const (
	// fixedCrowd is the number of clients while partitions vary, and of partitions while clients do.
	fixedCrowd = 10
	// A crowd's batches are of about 1 KB.
	crowdBatchRecords, crowdRecordBytes = 10, 100
)

func manyPartitions(ctx context.Context, s *session, sizes scaleSizes) (cases []Case, err error) {
	for _, count := range sizes.partitions {
		c := Case{Name: counted(count, "partition"), Series: "Partitions", Axis: "partitions", X: float64(count)}
		if err := measureCrowd(ctx, s, &c, count, fixedCrowd, sizes.crowdRequests); err != nil {
			return cases, fmt.Errorf("%s: %w", c.Name, err)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

func manyClients(ctx context.Context, s *session, sizes scaleSizes) (cases []Case, err error) {
	for _, count := range sizes.clients {
		c := Case{Name: counted(count, "client"), Series: "Clients", Axis: "clients", X: float64(count)}
		if err := measureCrowd(ctx, s, &c, fixedCrowd, count, sizes.crowdRequests); err != nil {
			return cases, fmt.Errorf("%s: %w", c.Name, err)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// measureCrowd fills in a case, on a broker of its own.
func measureCrowd(ctx context.Context, s *session, c *Case, partitions, clients, requests int) error {
	s.progress("%s", c.Name)
	b, err := s.startLoneBroker(ctx, partitions, nil)
	if err != nil {
		return err
	}
	defer b.close()
	crowd, connections := make([][]*load.Conn, clients), max(partitions, clients)
	for i := range connections {
		conn, err := load.Dial(ctx, b.addr, loneTopic, i%partitions)
		if err != nil {
			return fmt.Errorf("connection %d of %d: %w", i+1, connections, err)
		}
		defer conn.Close()
		crowd[i%clients] = append(crowd[i%clients], conn)
	}
	// The first append to a partition makes its files.
	if err := exchange(crowd, connections/clients); err != nil {
		return err
	}
	var rates, costs, memory []float64
	for range s.Rounds {
		pairs := requests / 2 / clients
		elapsed, cpu, err := b.timed(func() error { return exchange(crowd, pairs) })
		usage, usageErr := b.Usage()
		if err := cmp.Or(err, usageErr); err != nil {
			return err
		}
		made := float64(2 * pairs * clients)
		rates, costs = append(rates, made/elapsed.Seconds()), append(costs, cpu.Seconds()*1e6/made)
		memory = append(memory, float64(usage.RSS)/(1<<20))
	}
	c.Settings = []Setting{{"partitions", strconv.Itoa(partitions)}, {"clients", strconv.Itoa(clients)}, {"connections", strconv.Itoa(connections)}}
	c.Entries = soleEntry(figure("requests", "requests/s", rates...), figure("broker's CPU", "µs/request", costs...), figure("resident memory", "MiB", memory...))
	return nil
}

// exchange has all clients at once append a batch and fetch it back, a number of times, on each of their connections in turn.
func exchange(crowd [][]*load.Conn, times int) error {
	batch := load.NewBatch(crowdBatchRecords, crowdRecordBytes)
	failures := make([]error, len(crowd))
	var running sync.WaitGroup
	for client, conns := range crowd {
		running.Go(func() {
			for i := 0; i < times && failures[client] == nil; i++ {
				conn := conns[i%len(conns)]
				end, err := conn.Append(batch, 1)
				if err == nil {
					err = fetchExactly(conn, end-crowdBatchRecords, len(batch))
				}
				failures[client] = err
			}
		})
	}
	running.Wait()
	return cmp.Or(failures...)
}
