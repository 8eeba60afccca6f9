package importer

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/groups"
	"github.com/brokerlab/brokerlab/internal/placement"
)

// inventory is what a source says of a cluster. Its settings are as they were found, secrets and all.
type inventory struct {
	// wanted, unless it is nil, chooses the topics.
	wanted *regexp.Regexp
	source string
	// brokers holds the settings of each broker that has told any, by its id.
	brokers map[int32]map[string]string
	// shared holds for every node, and controllerConfig for the separate controllers.
	shared, controllerConfig map[string]string
	// voters lists the ids of the controllers, if they are known.
	voters                         []int32
	topics                         []topic
	groups                         []groups.Summary
	producerConfig, consumerConfig map[string]string
	// sampled is the time over which the rates were measured, or 0 if they were not.
	sampled time.Duration
	notes
}

type topic struct {
	name     string
	replicas [][]int32
	config   map[string]string
	// rate is in records a second.
	rate float64
}

// notes are sentences for the reader of the scenario.
type notes struct{ guessed, leftOut, scaled []string }

func (n *notes) guess(format string, args ...any) {
	n.guessed = append(n.guessed, fmt.Sprintf(format, args...))
}

func (n *notes) leaveOut(format string, args ...any) {
	n.leftOut = append(n.leftOut, fmt.Sprintf(format, args...))
}

func (n *notes) scale(format string, args ...any) {
	n.scaled = append(n.scaled, fmt.Sprintf(format, args...))
}

// keepTopics takes the shape of Kafka's own topics as settings, since the lab's brokers make those themselves.
func (v *inventory) keepTopics(all []topic) {
	prefixes := map[string]string{placement.OffsetsTopic: "offsets.topic", placement.TransactionsTopic: "transaction.state.log"}
	var internal []string
	unwanted := 0
	for _, t := range all {
		switch prefix := prefixes[t.name]; {
		case prefix != "":
			v.shared[prefix+".num.partitions"], v.shared[prefix+".replication.factor"] = strconv.Itoa(len(t.replicas)), strconv.Itoa(len(t.replicas[0]))
			v.guess("The lab's controller places %s itself, by rack, with your number of partitions and replicas.", t.name)
		case strings.HasPrefix(t.name, "__"):
			internal = append(internal, t.name)
		case v.wanted != nil && !v.wanted.MatchString(t.name):
			unwanted++
		default:
			v.topics = append(v.topics, t)
		}
	}
	if len(internal) > 0 {
		v.leaveOut("The internal topics %s.", list(internal))
	}
	if unwanted > 0 {
		v.leaveOut("Topics that --topic does not fit: %d.", unwanted)
	}
}

// list names the first few.
func list[T string | int32](items []T) string {
	const maxNamed = 12
	var names []string
	for _, item := range items[:min(len(items), maxNamed)] {
		names = append(names, fmt.Sprint(item))
	}
	if len(items) > maxNamed {
		names = append(names, fmt.Sprintf("and %d more", len(items)-maxNamed))
	}
	return strings.Join(names, ", ")
}
