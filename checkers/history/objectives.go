package history

import (
	"slices"
	"time"
)

// Objectives are upper limits on what happens to the messages. A nil field sets none.
type Objectives struct {
	Lost        *int           `json:"lost,omitempty" yaml:"lost,omitempty"`
	Repeated    *int           `json:"repeated,omitempty" yaml:"repeated,omitempty"`
	Redelivered *int           `json:"redelivered,omitempty" yaml:"redelivered,omitempty"`
	FailedSends *int           `json:"failed_sends,omitempty" yaml:"failed-sends,omitempty"`
	WriteOutage *time.Duration `json:"write_outage_ns,omitempty" yaml:"write-outage,omitempty"`
	ReadOutage  *time.Duration `json:"read_outage_ns,omitempty" yaml:"read-outage,omitempty"`
	AckP99      *time.Duration `json:"ack_p99_ns,omitempty" yaml:"ack-p99,omitempty"`
	EndToEndP99 *time.Duration `json:"end_to_end_p99_ns,omitempty" yaml:"end-to-end-p99,omitempty"`
	Lag         *int           `json:"lag,omitempty" yaml:"lag,omitempty"`
}

// HasObjectives reports whether the run, a topic or a consumer has any.
func (h Header) HasObjectives() bool {
	return h.Objectives != Objectives{} ||
		slices.ContainsFunc(h.Topics, func(t Topic) bool { return t.Objectives != Objectives{} }) ||
		slices.ContainsFunc(h.Clients, func(c Client) bool { return c.Objectives != Objectives{} })
}
