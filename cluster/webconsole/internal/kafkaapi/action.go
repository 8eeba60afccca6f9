package kafkaapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
)

const (
	// requestTimeout outlasts the election of a controller under Kafka's default timeouts.
	requestTimeout = 15 * time.Second
	// settleTimeout bounds the wait for an action's effect to reach the brokers, or for a slow broker to answer.
	settleTimeout = 3 * time.Second
	// unsure ends the error of an action that may yet take effect.
	unsure = "the change may or may not take effect"
)

var errNoBroker = errors.New("no broker that knows the latest metadata answers")

// settled returns the first state that is as wanted, or else the last one before settleTimeout.
func (a api) settled(ctx context.Context, wanted func(*observe.State) bool) (*observe.State, error) {
	brief, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	if state, _ := a.observer.Await(brief, wanted); state != nil {
		return state, nil
	}
	return a.observer.State(ctx)
}

// current returns a state that an action can rely on.
func (a api) current(ctx context.Context) (*observe.State, error) {
	state, err := a.settled(ctx, func(state *observe.State) bool { return !state.Stale })
	if err == nil && state.Stale {
		return nil, errNoBroker
	}
	return state, err
}

// change sends a request to the controller, by way of the state's informant. It sends it once: a second try could
// be refused because the first had worked.
func change[R kmsg.Response](ctx context.Context, o *observe.Observer, state *observe.State, send func(context.Context, kmsg.Requestor) (R, error)) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var none R
	client, err := o.Connect(ctx, state, state.Informant)
	if err != nil {
		return none, err
	}
	defer client.Close()
	resp, err := send(ctx, client.SeedBrokers()[0])
	switch {
	case err == nil:
		return resp, nil
	case ctx.Err() != nil:
		return none, jsonhttp.Errorf(http.StatusGatewayTimeout, "broker %d brought no answer from the controller in %v: %s", state.Informant, requestTimeout, unsure)
	}
	return none, fmt.Errorf("broker %d: %w: %s", state.Informant, err, unsure)
}

// done notes an action, and waits a little for the state to show it, so that the caller's next look does.
func (a api) done(ctx context.Context, text string, shown func(*observe.State) bool) Done {
	a.timeline.AddFault(text)
	_, _ = a.settled(ctx, shown) // The controller has decided, whether or not the brokers have heard.
	return Done{text}
}

// refusal is the error in an answer, in the cluster's own words if it has any. It is nil if code is 0.
func refusal(code int16, message *string) error {
	kind := kerr.TypedErrorForCode(code)
	if kind == nil {
		return nil
	}
	text := kind.Description
	if message != nil && *message != "" {
		text = *message
	}
	if kind == kerr.RequestTimedOut {
		text = "no controller answered in time: " + unsure
	}
	return jsonhttp.Errorf(statusOf(kind), "%.2000s (%s)", text, kind.Message)
}

func statusOf(kind *kerr.Error) int {
	switch kind {
	case kerr.UnknownTopicOrPartition, kerr.UnknownTopicID:
		return http.StatusNotFound
	case kerr.TopicAlreadyExists, kerr.TopicDeletionDisabled, kerr.ReassignmentInProgress, kerr.PreferredLeaderNotAvailable:
		return http.StatusConflict
	case kerr.InvalidTopicException, kerr.InvalidPartitions, kerr.InvalidReplicationFactor, kerr.InvalidReplicaAssignment,
		kerr.InvalidConfig, kerr.InvalidRequest, kerr.PolicyViolation:
		return http.StatusBadRequest
	case kerr.RequestTimedOut:
		return http.StatusGatewayTimeout
	}
	return http.StatusServiceUnavailable
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
