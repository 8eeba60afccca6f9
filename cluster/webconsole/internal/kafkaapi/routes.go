package kafkaapi

import (
	"net/http"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/internal/timeline"
)

// Routes serves the cluster that o watches, and notes each action on line.
func Routes(mux *http.ServeMux, o *observe.Observer, line *timeline.Timeline) {
	a := api{observer: o, timeline: line, readers: make(chan struct{}, maxReaders)}
	mux.Handle("GET /api/state", jsonhttp.Handle(a.state))
	mux.Handle("GET /api/throughput", jsonhttp.Handle(a.throughput))
	mux.Handle("GET /api/topics/{topic}/records", jsonhttp.Handle(a.records))
	mux.Handle("POST /api/topics", jsonhttp.Handle(a.createTopic))
	mux.Handle("DELETE /api/topics/{topic}", jsonhttp.Handle(a.deleteTopic))
	mux.Handle("POST /api/topics/{topic}/partitions", jsonhttp.Handle(a.addPartitions))
	mux.Handle("POST /api/elections", jsonhttp.Handle(a.elect))
	mux.Handle("POST /api/reassignments/plan", jsonhttp.Handle(a.plan))
	mux.Handle("POST /api/reassignments", jsonhttp.Handle(a.reassign))
}

type api struct {
	observer *observe.Observer
	timeline *timeline.Timeline
	// readers holds a token for each page of records that is being read.
	readers chan struct{}
}

func (a api) state(r *http.Request) (*observe.State, error) { return a.observer.State(r.Context()) }

func (a api) throughput(r *http.Request) (observe.Throughput, error) {
	name := r.URL.Query().Get("topic")
	answer := a.observer.Throughput(name)
	if _, sampled := answer.Topics[name]; sampled || name == "" {
		return answer, nil
	}
	state, err := a.observer.State(r.Context())
	if err == nil {
		_, err = topicIn(state, name)
	}
	answer.Samples = []observe.Sample{} // The topic is internal, or newer than the latest sample.
	return answer, err
}

func topicIn(state *observe.State, name string) (*observe.Topic, error) {
	topic := state.Topic(name)
	switch {
	case topic != nil:
		return topic, nil
	case state.Stale:
		return nil, errNoBroker
	}
	return nil, jsonhttp.Errorf(http.StatusNotFound, "there is no topic %.260q", name)
}

func badRequest(format string, args ...any) error {
	return jsonhttp.Errorf(http.StatusBadRequest, format, args...)
}

func partitionIn(state *observe.State, name string, index int32) (*observe.Partition, error) {
	topic, err := topicIn(state, name)
	if err != nil {
		return nil, err
	}
	if p := topic.Partition(index); p != nil {
		return p, nil
	}
	return nil, jsonhttp.Errorf(http.StatusNotFound, "%s has no partition %d: it has %s, from 0", name, index, counted(len(topic.Partitions), "partition"))
}
