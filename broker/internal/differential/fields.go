package differential

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/batch"
)

// Field is one value of a message, such as Topics[0].Partitions[1].ErrorCode. Zeros are left out.
type Field struct{ Path, Value string }

// unordered are the lists that Kafka fills from a hash table, or in the order in which their parts finish. They are sorted.
var unordered = regexp.MustCompile(`^(` + strings.Join([]string{
	`(Produce|ListOffsets|DeleteRecords|AddPartitionsToTxn|ElectLeaders|OffsetDelete|(Txn)?OffsetCommit|Metadata)Response\.Topics(\.Partitions)?`,
	`(Create|Delete)TopicsResponse\.Topics`,
	`CreatePartitionsResponse\.Topics`,
	`(Describe|Alter|IncrementalAlter)ConfigsResponse\.Resources(\.Configs)?`,
	`DescribeProducersResponse\.Topics\.Partitions\.ActiveProducers`,
	`DescribeTransactionsResponse\.TransactionStates\.Topics(\.Partitions)?`,
	`ListTransactionsResponse\.(TransactionStates|UnknownStateFilters)`,
	`OffsetFetchResponse\.(Groups\.)?Topics(\.Partitions)?`,
	`(ListGroups|DeleteGroups|ConsumerGroupDescribe)Response\.Groups`,
	`(JoinGroupResponse|DescribeGroupsResponse\.Groups)\.Members`,
	`ConsumerGroupHeartbeatResponse\.Assignment\.Topics(\.Partitions)?`,
	`ConsumerGroupDescribeResponse\.Groups\.Members(\.SubscribedTopics|\.(Target)?Assignment\.TopicPartitions(\.Partitions)?)?`,
}, "|") + `)$`)

// aliasOrder has the unordered lists that may bring several new ids at once, and the field by which those take their aliases.
// Member ids that are not yet known begin with different client or instance ids.
var aliasOrder = map[string]string{
	"CreateTopicsResponse.Topics": "Topic", "JoinGroupResponse.Members": "MemberID", "DescribeGroupsResponse.Groups.Members": "MemberID",
	"ConsumerGroupDescribeResponse.Groups.Members": "MemberID",
}

// No sequence gives a record a time from 2001 to 2096, so such a time was read from a broker's clock.
const earliestClockMs, latestClockMs = 1e12, 4e12

// A broker makes up ids of one form for the members of a classic group, and of another for those of a consumer group.
var madeUpMemberID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$|^[\w-]{22}$`)

// names stands in for what a broker chooses freely. Ids are numbered in the order in which the sequence meets them,
// so a transcript still shows which are the same.
type names struct {
	prefix  string
	aliases map[string]string
}

func newNames(prefix string) *names { return &names{prefix: prefix, aliases: map[string]string{}} }

func (n *names) alias(kind, id string) string {
	if n.aliases[kind+id] == "" {
		n.aliases[kind+id] = fmt.Sprint(kind, "#", len(n.aliases)+1)
	}
	return n.aliases[kind+id]
}

// fields flattens a request or an answer.
func (n *names) fields(message interface{ GetVersion() int16 }) []Field {
	v := reflect.ValueOf(message).Elem()
	fields := n.flatten(v, v.Type().Name(), "")
	for i := range fields {
		fields[i].Path = fields[i].Path[1:]
	}
	return fields
}

// flatten gives paths that are relative to v. Place is where v is in its message, without indexes, and name the last part of that.
func (n *names) flatten(v reflect.Value, place, name string) []Field {
	switch {
	case v.IsZero(), name == "Version", name == "ErrorMessage":
		return nil
	case v.Type() == reflect.TypeFor[kmsg.Tags]():
		return []Field{{"", "set"}}
	case v.Kind() == reflect.Pointer:
		if fields := n.flatten(v.Elem(), place, name); len(fields) > 0 {
			return fields
		}
		return []Field{{"", "empty"}}
	case v.Kind() == reflect.Struct:
		var fields []Field
		for field, value := range v.Fields() {
			fields = append(fields, under("."+field.Name, n.flatten(value, place+"."+field.Name, field.Name))...)
		}
		return fields
	case v.Kind() == reflect.Slice && v.Len() == 0:
		return []Field{{"", "empty"}}
	case v.Type() == reflect.TypeFor[[]byte]() && (name == "Records" || name == "RecordBatches"):
		return n.flatten(reflect.ValueOf(readBatches(v.Bytes())), place, "")
	case v.Type() == reflect.TypeFor[[]byte]():
		return []Field{{"", n.text(string(v.Bytes()))}}
	case v.Kind() == reflect.Slice:
		return n.flattenList(v, place, name)
	}
	return []Field{{"", n.scalar(v, name)}}
}

func (n *names) flattenList(v reflect.Value, place, name string) []Field {
	values := make([]reflect.Value, v.Len())
	for i := range values {
		values[i] = v.Index(i)
	}
	if key := aliasOrder[place]; key != "" {
		slices.SortFunc(values, func(a, b reflect.Value) int {
			return strings.Compare(a.FieldByName(key).String(), b.FieldByName(key).String())
		})
	}
	items := make([][]Field, len(values))
	for i := range items {
		if items[i] = n.flatten(values[i], place, name); len(items[i]) == 0 {
			items[i] = []Field{{"", "0"}}
		}
	}
	if len(items) > 1 && unordered.MatchString(place) {
		slices.SortFunc(items, func(a, b []Field) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	var fields []Field
	for i, item := range items {
		fields = append(fields, under("["+strconv.Itoa(i)+"]", item)...)
	}
	return fields
}

func under(path string, fields []Field) []Field {
	for i := range fields {
		fields[i].Path = path + fields[i].Path
	}
	return fields
}

func (n *names) scalar(v reflect.Value, name string) string {
	text := fmt.Sprint(v)
	switch {
	case v.CanInt() && v.Int() < 0:
	case name == "Host", name == "Port", name == "ClientHost", name == "ClusterID":
		return "set"
	case name == "TopicID", name == "SessionID":
		return n.alias(name, text)
	case strings.HasPrefix(name, "ProducerID"):
		return n.alias("ProducerID", text)
	case v.CanInt() && strings.Contains(name, "Time") && v.Int() > earliestClockMs && v.Int() < latestClockMs:
		return "clock"
	case name == "MemberID", name == "LeaderID" && v.Kind() == reflect.String:
		return n.member(text)
	case v.Kind() == reflect.String:
		return n.text(text)
	}
	return text
}

func (n *names) member(id string) string {
	return strconv.Quote(madeUpMemberID.ReplaceAllStringFunc(id, func(id string) string { return n.alias("member", id) }))
}

func (n *names) text(s string) string {
	if s = strings.ReplaceAll(s, n.prefix, ""); len(s) > 80 {
		return fmt.Sprintf("%q+%d:%08x", s[:10], len(s)-10, checksum(s))
	}
	return strconv.Quote(s)
}

// batches is record batches as a client reads them. Their compressed bytes are not compared.
type batches struct {
	Batches []decodedBatch
	// Rest is the number of bytes after the last whole batch.
	Rest int
}

type decodedBatch struct {
	Header       kmsg.RecordBatch
	Contents     []batch.Record
	IsUnreadable bool
}

func readBatches(data []byte) batches {
	var read batches
	for {
		b, rest, err := batch.Next(data)
		if err != nil {
			read.Rest = len(data)
			return read
		}
		var decoded decodedBatch
		decoded.Contents, err = b.Records()
		decoded.IsUnreadable = decoded.Header.ReadFrom(b) != nil || err != nil || b.CheckCRC() != nil
		decoded.Header.Length, decoded.Header.CRC, decoded.Header.Records = 0, 0, nil
		read.Batches, data = append(read.Batches, decoded), rest
	}
}
