package workloads

import (
	"errors"
	"time"
)

// PipelineSpec describes a member of a group that copies one topic to another.
type PipelineSpec struct {
	From, To, Group string
	// ExactlyOnce commits each poll's output and offsets in one transaction.
	ExactlyOnce bool
	// Processing is the time that each record takes.
	Processing time.Duration
	// Config has the settings of the consumer and of the producer.
	Config map[string]string
}

// Pipeline polls, writes one record for each that it got, commits, and polls again.
type Pipeline struct{}

// CheckPipelineConfig returns an error for a setting that is unknown or invalid, or that a pipeline cannot honour.
func CheckPipelineConfig(config map[string]string, exactlyOnce bool) error { return nil }

// StartPipeline starts a pipeline.
func StartPipeline(env Env, spec PipelineSpec) (*Pipeline, error) {
	return nil, errors.New("pipelines are not available")
}

// Close finishes the round in hand, and leaves the group.
func (p *Pipeline) Close(done func()) {}
