package facts

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/history"
)

// The values of a client's Acks.
const (
	AcksNone   = "0"
	AcksLeader = "1"
	AcksAll    = "all"
)

// Client is what a client's settings come to, with the Java client's defaults.
type Client struct {
	Name string
	// Lab marks the prober and the writer of sentinels.
	Lab         bool
	Acks        string
	Idempotent  bool
	Retries     bool
	OneInFlight bool
	ChecksCRCs  bool
	// ResetsOffset is false under auto.offset.reset=none.
	ResetsOffset bool
}

func newClient(c history.Client) *Client {
	get := func(name string) string { return clean(c.Config[name]) }
	acks := get("acks")
	if acks != AcksNone && acks != AcksLeader {
		acks = AcksAll
	}
	retries := get("retries") != "0"
	return &Client{
		Name: c.Name,
		Lab:  c.Role == history.RoleLab,
		Acks: acks,
		// Idempotence is on by default, but gives way to settings that conflict with it.
		Idempotent:   get("enable.idempotence") != "false" && acks == AcksAll && retries,
		Retries:      retries,
		OneInFlight:  get("max.in.flight.requests.per.connection") == "1",
		ChecksCRCs:   get("check.crcs") != "false",
		ResetsOffset: get("auto.offset.reset") != "none",
	}
}

// Client is the named client. One that the header does not list has the default settings.
func (r *Run) Client(name string) *Client {
	if r.clients[name] == nil {
		r.clients[name] = newClient(history.Client{Name: name})
	}
	return r.clients[name]
}

// Topic is what a topic's settings come to, with the cluster's settings and Kafka's defaults behind them.
type Topic struct {
	// MinISR is min.insync.replicas, or the number of replicas if that is lower.
	MinISR           int
	UncleanElections bool
	// ELR says that the controller keeps eligible leader replicas.
	ELR             bool
	SyncsEveryWrite bool
	Compacted       bool
	// LimitsSize says that the largest batch is not the default.
	LimitsSize bool
}

// Topic is the named topic. One that the header does not list has the cluster's settings.
func (r *Run) Topic(name string) Topic {
	var declared history.Topic
	for _, t := range r.Header.Topics {
		if t.Name == name {
			declared = t
		}
	}
	get := func(topicName, brokerName string) string {
		return clean(cmp.Or(declared.Config[topicName], r.Header.Config[brokerName]))
	}
	minISR, err := strconv.Atoi(get("min.insync.replicas", "min.insync.replicas"))
	if err != nil {
		minISR = 1
	}
	return Topic{
		MinISR:           min(minISR, cmp.Or(declared.Replication, minISR)),
		UncleanElections: get("unclean.leader.election.enable", "unclean.leader.election.enable") == "true",
		ELR:              clean(r.Header.Config["eligible.leader.replicas.version"]) != "0",
		SyncsEveryWrite:  get("flush.messages", "log.flush.interval.messages") == "1",
		Compacted:        strings.Contains(get("cleanup.policy", "log.cleanup.policy"), "compact"),
		LimitsSize:       get("max.message.bytes", "message.max.bytes") != "",
	}
}

func clean(value string) string { return strings.ToLower(strings.TrimSpace(value)) }
