package scenarios

import "github.com/brokerlab/brokerlab/scenarios/internal/trace"

// ErrTraceFilter is the cause of Run's error if a Trace ends before it begins, or names a node that the run lacks.
var ErrTraceFilter = trace.ErrFilter
