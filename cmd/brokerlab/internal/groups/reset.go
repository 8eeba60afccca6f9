package groups

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

// Position is what is known of a partition when its new offset is chosen.
type Position struct {
	start, end, current int64
	// atTime is the first offset at or after Reset.Time, or the end if there is none.
	atTime       int64
	hasCommitted bool
}

// Target chooses a partition's new offset, which is then brought within the log.
type Target func(Position) (int64, error)

// ToEarliest is the start of the log.
func ToEarliest(p Position) (int64, error) { return p.start, nil }

// ToLatest is the end of the log.
func ToLatest(p Position) (int64, error) { return p.end, nil }

// ToTime is the first record at or after Reset.Time.
func ToTime(p Position) (int64, error) { return p.atTime, nil }

// ToCurrent is the committed offset, or the end of the log if there is none.
func ToCurrent(p Position) (int64, error) {
	if !p.hasCommitted {
		return p.end, nil
	}
	return p.current, nil
}

// ToOffset is a fixed offset.
func ToOffset(offset int64) Target { return func(Position) (int64, error) { return offset, nil } }

// ShiftBy is relative to the committed offset.
func ShiftBy(records int64) Target {
	return func(p Position) (int64, error) {
		if !p.hasCommitted {
			return 0, errors.New("cannot shift, since there is no current committed offset")
		}
		return p.current + min(records, math.MaxInt64-p.current), nil
	}
}

// Reset says which offsets to move, and where to.
type Reset struct {
	// Topics is empty for every partition in which the group has an offset.
	Topics kadm.TopicsSet
	Target Target
	Time   time.Time
	// File, if not nil, takes the place of Topics and Target.
	File            ResetFile
	Execute, Export bool
	// ExportGroup starts each exported line with its group.
	ExportGroup bool
}

// Reset prints the groups' new offsets, and commits them if asked to. It goes on past groups that fail.
func (t Tool) Reset(ctx context.Context, names []string, reset Reset) (err error) {
	results := table{columns: []column{{"GROUP", 15, true}, {"TOPIC", 15, true}, {"PARTITION", 10, true}, {"NEW-OFFSET", 0, true}}}
	for _, name := range names {
		offsets, failure := t.resetOne(ctx, name, reset)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("group '%s': %w", name, failure))
			continue
		}
		for _, offset := range offsets.Sorted() {
			results.add(name, offset.Topic, fmt.Sprint(offset.Partition), fmt.Sprint(offset.At))
		}
	}
	if reset.Export {
		if !reset.ExportGroup {
			for i, row := range results.rows {
				results.rows[i] = row[1:]
			}
		}
		return errors.Join(err, csv.NewWriter(t.Out).WriteAll(results.rows))
	}
	if len(results.rows) > 0 {
		fmt.Fprintln(t.Out)
		results.print(t.Out)
	}
	return err
}

func (t Tool) resetOne(ctx context.Context, name string, reset Reset) (kadm.Offsets, error) {
	g, err := t.describe(ctx, name)
	if err != nil {
		return nil, err
	}
	if g.State != empty && g.State != dead {
		return nil, fmt.Errorf("assignments can only be reset if the group is inactive, but the current state is %s", g.State)
	}
	committed, err := t.committed(ctx, name)
	if err != nil {
		return nil, err
	}
	partitions := reset.Topics
	if reset.File != nil {
		if partitions = reset.File.of(name).TopicsSet(); len(partitions) == 0 {
			return nil, errors.New("the file has no reset plan for it")
		}
	} else if len(partitions) == 0 {
		if partitions = committed.TopicsSet(); len(partitions) == 0 {
			fmt.Fprintf(t.Warnings, "Consumer group '%s' has no committed offsets: name a topic with --topic.\n", name)
			return nil, nil
		}
	}
	if partitions, err = t.expand(ctx, partitions); err != nil {
		return nil, err
	}
	offsets, err := t.plan(ctx, name, partitions, committed, reset)
	if err != nil || !reset.Execute {
		return offsets, err
	}
	return offsets, t.Admin.CommitAllOffsets(ctx, name, offsets)
}

func (t Tool) plan(ctx context.Context, name string, partitions kadm.TopicsSet, committed kadm.Offsets, reset Reset) (offsets kadm.Offsets, err error) {
	// A listing fails in part if any partition of a topic has no leader. That matters only if it is one of ours.
	starts, startsErr := t.Admin.ListStartOffsets(ctx, partitions.Topics()...)
	ends, endsErr := t.Admin.ListEndOffsets(ctx, partitions.Topics()...)
	timed, timedErr := ends, endsErr
	if !reset.Time.IsZero() {
		timed, timedErr = t.Admin.ListOffsetsAfterMilli(ctx, max(reset.Time.UnixMilli(), 0), partitions.Topics()...)
	}
	partitions.Sorted().Each(func(topic string, partition int32) {
		var failure error
		look := func(listed kadm.ListedOffsets, listErr error) int64 {
			offset, found := listed.Lookup(topic, partition)
			if !found || offset.Err != nil || offset.Offset < 0 {
				failure = errors.Join(errors.New("its leader gave no offset"), offset.Err, listErr)
			}
			return offset.Offset
		}
		commit, hasCommit := committed.Lookup(topic, partition)
		position := Position{look(starts, startsErr), look(ends, endsErr), commit.At, look(timed, timedErr), hasCommit}
		target := reset.Target
		if reset.File != nil {
			target = ToOffset(reset.File.of(name)[topic][partition].At)
		}
		wanted, targetErr := target(position)
		if failure = errors.Join(failure, targetErr); failure != nil {
			err = errors.Join(err, fmt.Errorf("partition %s-%d: %w", topic, partition, failure))
			return
		}
		at := min(max(wanted, position.start), position.end)
		if at != wanted {
			fmt.Fprintf(t.Warnings, "New offset (%d) is outside the log of topic partition %s-%d. Value will be set to %d.\n", wanted, topic, partition, at)
		}
		offsets.Add(kadm.Offset{Topic: topic, Partition: partition, At: at, LeaderEpoch: -1})
	})
	return offsets, err
}
