package reassign

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/brokerlab/brokerlab/internal/jsonerr"
)

const (
	planShape     = `{"version":1,"partitions":[{"topic":"orders","partition":0,"replicas":[1,2]}]}`
	topicsShape   = `{"version":1,"topics":[{"topic":"orders"}]}`
	electionShape = `{"partitions":[{"topic":"orders","partition":0}]}`
)

type entry struct {
	Topic     string   `json:"topic"`
	Partition *int32   `json:"partition"`
	Replicas  []int32  `json:"replicas"`
	LogDirs   []string `json:"log_dirs"`
}

type partitionsFile struct {
	Version    *int    `json:"version"`
	Partitions []entry `json:"partitions"`
	Topics     []entry `json:"topics,omitempty"`
}

// ParsePlan reads a reassignment file.
func ParsePlan(text []byte) (Plan, error) {
	entries, err := parseEntries(text, planShape)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Assignment: Assignment{}}
	for _, partition := range Sorted(entries) {
		e := entries[partition]
		if len(e.Replicas) == 0 {
			return Plan{}, fmt.Errorf(`%s has no "replicas": list at least one broker id`, partition)
		}
		if id, found := repeated(e.Replicas); found {
			return Plan{}, fmt.Errorf("%s lists broker %d more than once", partition, id)
		}
		if e.LogDirs != nil && len(e.LogDirs) != len(e.Replicas) {
			return Plan{}, fmt.Errorf(`%s has %d "replicas" but %d "log_dirs": give one for each, or leave "log_dirs" out`,
				partition, len(e.Replicas), len(e.LogDirs))
		}
		plan.Assignment[partition] = e.Replicas
		for i, dir := range e.LogDirs {
			if dir != AnyLogDir {
				plan.Placements = append(plan.Placements, Placement{partition, e.Replicas[i], dir})
			}
		}
	}
	return plan, nil
}

// ParseElection reads a file of partitions to hold elections for.
func ParseElection(text []byte) ([]Partition, error) {
	entries, err := parseEntries(text, electionShape)
	return Sorted(entries), err
}

// ParseTopics reads a file of topics to move.
func ParseTopics(text []byte) (topics []string, err error) {
	file, err := decode(text, topicsShape)
	if err != nil {
		return nil, err
	}
	if len(file.Topics) == 0 {
		return nil, fmt.Errorf(`"topics" is missing or empty; expected %s`, topicsShape)
	}
	for i, e := range file.Topics {
		if e.Topic == "" {
			return nil, fmt.Errorf(`entry %d has no "topic"; expected %s`, i+1, topicsShape)
		}
		topics = append(topics, e.Topic)
	}
	if topic, found := repeated(topics); found {
		return nil, fmt.Errorf("topic %s is listed more than once", topic)
	}
	return topics, nil
}

func parseEntries(text []byte, shape string) (map[Partition]entry, error) {
	file, err := decode(text, shape)
	if err != nil {
		return nil, err
	}
	if len(file.Partitions) == 0 {
		return nil, fmt.Errorf(`"partitions" is missing or empty; expected %s`, shape)
	}
	entries := map[Partition]entry{}
	for i, e := range file.Partitions {
		if e.Topic == "" || e.Partition == nil || *e.Partition < 0 {
			return nil, fmt.Errorf(`entry %d needs a "topic" and a "partition" of 0 or more; expected %s`, i+1, shape)
		}
		partition := Partition{e.Topic, *e.Partition}
		if _, seen := entries[partition]; seen {
			return nil, fmt.Errorf("%s is listed more than once", partition)
		}
		entries[partition] = e
	}
	return entries, nil
}

func decode(text []byte, shape string) (file partitionsFile, err error) {
	if text, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text); err != nil {
		return file, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return file, fmt.Errorf("the file is empty; expected %s", shape)
	}
	if bytes.Contains(text, []byte("Current partition replica assignment")) || bytes.Contains(text, []byte("Proposed partition reassignment")) {
		return file, errors.New(`this holds the tool's headings too: keep only one line of JSON, such as that under "Proposed partition reassignment configuration"`)
	}
	if err := json.Unmarshal(text, &file); err != nil {
		problem, read := jsonerr.Explain(text, err)
		return file, fmt.Errorf("%s: %s; expected %s", position(text, read), problem, shape)
	}
	if file.Version != nil && *file.Version != 1 {
		err = fmt.Errorf(`"version" must be 1, not %d`, *file.Version)
	}
	return file, err
}

// position locates the last of the bytes that the decoder had read.
func position(text []byte, read int64) string {
	lines := bytes.Split(text[:max(read-1, 0)], []byte("\n"))
	return fmt.Sprintf("line %d, column %d", len(lines), utf8.RuneCount(lines[len(lines)-1])+1)
}

func repeated[T int32 | string](values []T) (value T, found bool) {
	sorted := slices.Sorted(slices.Values(values))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return sorted[i], true
		}
	}
	return value, false
}
