package differential

import (
	"slices"
	"strconv"
	"strings"
)

// tolerance is a difference that stays.
type tolerance struct {
	// line is how its line in docs/reference/differences.md begins.
	line   string
	covers func(circumstances) bool
	// parts means that the brokers' states differ from there on, so that the rest of the sequence is not compared.
	parts bool
}

type circumstances struct {
	Difference
	before      Transcript
	ours, kafka Exchange
}

var tolerances = []tolerance{
	{"A JoinGroup or SyncGroup that is superseded, or whose member is removed", isSyncOfLeaver, true},
	{"The choice of a new leader goes by order of arrival", isFirstLeaderAfterDowngrade, true},
	{"When DeleteRecords moves the start into a batch of an open transaction", isStableOffsetAtStart, false},
	{"When DeleteRecords moves the start into a batch of an open transaction", isLatestTimeBelowStableOffset, false},
	{"An aborted transaction leaves a fetch's list in the round of compaction that removes its records", isAbortCleanedAway, false},
}

func (e Exchange) is(api string) bool { return strings.HasPrefix(e.API, api+" ") }

func has(fields []Field, pathEnd, value string) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return strings.HasSuffix(f.Path, pathEnd) && f.Value == value })
}

// isSyncOfLeaver is UNKNOWN_MEMBER_ID for a SyncGroup that waited while its member left, where Kafka says nothing.
func isSyncOfLeaver(c circumstances) bool {
	return c.Path == requestPath && c.ours.is("SyncGroup") && has(c.ours.Answer, "ErrorCode", "25") && c.before[len(c.before)-1].is("LeaveGroup")
}

// isFirstLeaderAfterDowngrade is another leader in the first answer to name one since the group was a consumer group.
// One broker may hold that answer back, since a leader's join begins a rebalance.
func isFirstLeaderAfterDowngrade(c circumstances) bool {
	leader := func(e Exchange) string {
		if !e.is("JoinGroup") {
			return "0"
		}
		return valueAt(e.Answer, "LeaderID")
	}
	if leader(c.ours) == leader(c.kafka) || c.Path != requestPath && (leader(c.ours) == "0" || leader(c.kafka) == "0") {
		return false
	}
	for _, e := range slices.Backward(c.before) {
		if leader(e) != "0" || e.is("ConsumerGroupHeartbeat") && valueAt(e.Answer, "ErrorCode") == "0" {
			return leader(e) == "0"
		}
	}
	return false
}

// isStableOffsetAtStart is a last stable offset that DeleteRecords has set, where Kafka's is lower by less than a batch.
func isStableOffsetAtStart(c circumstances) bool {
	isStableOffset := c.ours.is("Fetch") && strings.HasSuffix(c.Path, ".LastStableOffset") ||
		c.ours.is("ListOffsets") && strings.HasSuffix(c.Path, ".Offset") && has(c.ours.Request, "IsolationLevel", "1") && has(c.ours.Request, ".Timestamp", "-1")
	ours, _ := strconv.Atoi(c.Ours)
	kafka, _ := strconv.Atoi(c.Kafka)
	return isStableOffset && 0 <= kafka && kafka < ours && ours-kafka < maxBatchRecords &&
		slices.ContainsFunc(c.before, func(e Exchange) bool { return has(e.Answer, ".LowWatermark", c.Ours) })
}

// isLatestTimeBelowStableOffset is a record with the latest time that lies between those two stable offsets, so that only we find it.
func isLatestTimeBelowStableOffset(c circumstances) bool {
	if !c.ours.is("ListOffsets") || !has(c.ours.Request, "IsolationLevel", "1") || !has(c.ours.Request, ".Timestamp", "-3") || c.Kafka != "-1" {
		return false
	}
	found, _ := strconv.Atoi(valueAt(c.ours.Answer, c.Path[:strings.LastIndex(c.Path, ".")]+".Offset"))
	return found >= 0 && slices.ContainsFunc(c.before, func(e Exchange) bool {
		return has(e.Answer, ".LowWatermark", strconv.Itoa(found+1)) || has(e.Answer, ".LowWatermark", strconv.Itoa(found+maxBatchRecords-1))
	})
}

// isAbortCleanedAway is a list of aborted transactions that lacks only some of Kafka's whose first offsets a compaction has passed.
func isAbortCleanedAway(c circumstances) bool {
	partition, _, isAborted := strings.Cut(c.Path, ".AbortedTransactions")
	if !isAborted {
		return false
	}
	var cleanedEnd, written int
	for _, e := range c.before {
		if e.is("Produce") && valueAt(e.Request, "Topics[0].Partitions[0].Partition") == valueAt(c.ours.Answer, partition+".Partition") {
			written, _ = strconv.Atoi(valueAt(e.Answer, "Topics[0].Partitions[0].BaseOffset"))
		}
		if has(e.Request, ".Name", `"min.cleanable.dirty.ratio"`) {
			cleanedEnd = written
		}
	}
	ours, kafka := abortsOf(c.ours, partition), abortsOf(c.kafka, partition)
	return len(ours) < len(kafka) && slices.Equal(ours, slices.DeleteFunc(kafka, func(a abort) bool { return a.first < cleanedEnd && !slices.Contains(ours, a) }))
}

type abort struct {
	producer string
	first    int
}

func abortsOf(e Exchange, partition string) (aborts []abort) {
	for _, f := range e.Answer {
		if entry, ok := strings.CutSuffix(f.Path, ".ProducerID"); ok && strings.HasPrefix(entry, partition+".AbortedTransactions") {
			first, _ := strconv.Atoi(valueAt(e.Answer, entry+".FirstOffset"))
			aborts = append(aborts, abort{f.Value, first})
		}
	}
	return aborts
}
