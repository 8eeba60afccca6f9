// Package groups lists, describes, deletes and rewinds consumer groups on any cluster, and reports in the words of
// Kafka's tool.
package groups

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// States and Types are what a listing can be narrowed to.
var (
	States = []string{"PreparingRebalance", "CompletingRebalance", "Stable", "Dead", "Empty", "Assigning", "Reconciling"}
	Types  = []string{"Classic", "Consumer"}
)

// Tool acts on one cluster. Results go to Out, and remarks about them to Warnings.
type Tool struct {
	Admin         *kadm.Client
	Out, Warnings io.Writer
	// Patience bounds the wait for a group's coordinator.
	Patience time.Duration
}

// Listing chooses groups and columns. An empty filter lets all through.
type Listing struct {
	States, Types       []string
	ShowState, ShowType bool
}

// Names returns every consumer group.
func (t Tool) Names(ctx context.Context) ([]string, error) {
	listed, err := t.consumerGroups(ctx, Listing{})
	return listed.Groups(), err
}

func (t Tool) consumerGroups(ctx context.Context, listing Listing) (kadm.ListedGroups, error) {
	listed, err := t.Admin.ListGroupsByType(ctx, listing.Types, listing.States...)
	for name, group := range listed {
		if group.ProtocolType != "" && group.ProtocolType != "consumer" {
			delete(listed, name)
		}
	}
	return listed, err
}

// List prints consumer groups.
func (t Tool) List(ctx context.Context, listing Listing) error {
	listed, err := t.consumerGroups(ctx, listing)
	if !listing.ShowState && !listing.ShowType {
		for _, name := range listed.Groups() {
			fmt.Fprintln(t.Out, name)
		}
		return err
	}
	groups := table{columns: []column{{"GROUP", 15, true}, {"TYPE", 20, listing.ShowType}, {"STATE", 20, listing.ShowState}}}
	for _, group := range listed.Sorted() {
		kind := group.GroupType
		if kind != "" {
			kind = strings.ToUpper(kind[:1]) + kind[1:]
		}
		groups.add(group.Group, kind, group.State)
	}
	groups.print(t.Out)
	return err
}

// Delete removes groups that have no members.
func (t Tool) Delete(ctx context.Context, names []string) error {
	t.awaitCoordinator(ctx, names...)
	responses, err := t.Admin.DeleteGroups(ctx, names...)
	var deleted []string
	for _, response := range responses.Sorted() {
		if response.Err != nil {
			err = errors.Join(err, fmt.Errorf("* Group '%s' could not be deleted due to: %w", response.Group, response.Err))
		} else {
			deleted = append(deleted, "'"+response.Group+"'")
		}
	}
	if err == nil {
		fmt.Fprintf(t.Out, "Deletion of requested consumer groups (%s) was successful.\n", strings.Join(deleted, ", "))
		return nil
	}
	if len(deleted) > 0 {
		fmt.Fprintf(t.Out, "These consumer groups were deleted successfully: %s\n", strings.Join(deleted, ", "))
	}
	return fmt.Errorf("deletion of some consumer groups failed:\n%w", err)
}

// DeleteOffsets makes a group forget its place in some partitions.
func (t Tool) DeleteOffsets(ctx context.Context, group string, topics kadm.TopicsSet) error {
	partitions, err := t.expand(ctx, topics)
	if err != nil {
		return err
	}
	t.awaitCoordinator(ctx, group)
	responses, err := t.Admin.DeleteOffsets(ctx, group, partitions)
	if err != nil {
		return fmt.Errorf("deleting offsets of group '%s': %w", group, err)
	}
	results := table{columns: []column{{"TOPIC", 15, true}, {"PARTITION", 10, true}, {"STATUS", 15, true}}}
	partitions.Sorted().Each(func(topic string, partition int32) {
		status := "Successful"
		if err := responses[topic][partition]; err != nil {
			status = "Error: " + err.Error()
		}
		results.add(topic, fmt.Sprint(partition), status)
	})
	if responses.Error() != nil {
		err = errors.New("encountered some partition-level error, see the details above")
	} else {
		fmt.Fprintf(t.Out, "Request succeeded for deleting offsets from group %s.\n", group)
	}
	fmt.Fprintln(t.Out)
	results.print(t.Out)
	return err
}

// expand gives all its partitions to a topic that names none, and refuses what does not exist.
func (t Tool) expand(ctx context.Context, topics kadm.TopicsSet) (partitions kadm.TopicsSet, err error) {
	metadata, err := t.Admin.Metadata(ctx, topics.Topics()...)
	if err != nil {
		return nil, err
	}
	for _, asked := range topics.Sorted() {
		topic := metadata.Topics[asked.Topic]
		if errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
			return nil, fmt.Errorf("topic '%s' does not exist", asked.Topic)
		} else if topic.Err != nil {
			return nil, fmt.Errorf("topic '%s': %w", asked.Topic, topic.Err)
		}
		if len(asked.Partitions) == 0 {
			asked.Partitions = topic.Partitions.Numbers()
		}
		for _, index := range asked.Partitions {
			if _, found := topic.Partitions[index]; !found {
				return nil, fmt.Errorf("partition %s-%d does not exist", asked.Topic, index)
			}
		}
		partitions.Add(asked.Topic, asked.Partitions...)
	}
	return partitions, nil
}

// missing fills a cell that has no value, so that scripts can split rows at spaces.
const missing = "-"

type column struct {
	title    string
	minWidth int
	shown    bool
}

type table struct {
	columns []column
	rows    [][]string
}

// add takes a cell for every column, shown or not.
func (t *table) add(cells ...string) {
	for i := range cells {
		if cells[i] == "" {
			cells[i] = missing
		}
	}
	t.rows = append(t.rows, cells)
}

func (t *table) print(out io.Writer) {
	titles, widths := make([]string, len(t.columns)), make([]int, len(t.columns))
	for i, column := range t.columns {
		titles[i], widths[i] = column.title, column.minWidth
		for _, row := range t.rows {
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for _, row := range slices.Concat([][]string{titles}, t.rows) {
		var line strings.Builder
		for i, column := range t.columns {
			if column.shown {
				fmt.Fprintf(&line, "%-*s ", widths[i], row[i])
			}
		}
		fmt.Fprintln(out, strings.TrimRight(line.String(), " "))
	}
}
