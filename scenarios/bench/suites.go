package bench

import "context"

// suiteFunc measures one suite, and judges the targets that it measures. With an error it may return the cases it finished.
type suiteFunc func(ctx context.Context, s *session) (Suite, []Target, error)

type suiteEntry struct {
	name string
	run  suiteFunc
	// anyCluster suites need only an address, so they share the session's warm clusters or use a running one.
	// They stand first, because those clusters stop before any other suite starts.
	anyCluster bool
}

// suiteTable is in running order.
var suiteTable = []suiteEntry{
	{name: "throughput", run: throughputSuite, anyCluster: true},
	{name: "latency", run: latencySuite, anyCluster: true},
	{name: "startup", run: startupSuite},
	{name: "recovery", run: recoverySuite},
	{name: "zero-copy", run: zeroCopySuite},
	{name: "scale", run: scaleSuite},
	{name: "simulator", run: simulatorSuite},
	{name: "large-runs", run: largeRunsSuite},
}

// Suites lists the names of the suites, in the order in which they run.
func Suites() []string {
	var names []string
	for _, entry := range suiteTable {
		names = append(names, entry.name)
	}
	return names
}
