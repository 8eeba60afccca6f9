package wire

import (
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The functions of this file hold for every API, since kmsg names a message's fields alike in all of them.

// parts yields a message's struct, and then each struct that it lists, at any depth.
func parts(message reflect.Value) iter.Seq[reflect.Value] {
	var walk func(reflect.Value, func(reflect.Value) bool) bool
	walk = func(part reflect.Value, yield func(reflect.Value) bool) bool {
		if !yield(part) {
			return false
		}
		for _, field := range part.Fields() {
			for i := 0; listsStructs(field) && i < field.Len(); i++ {
				if !walk(field.Index(i), yield) {
					return false
				}
			}
		}
		return true
	}
	return func(yield func(reflect.Value) bool) { walk(message.Elem(), yield) }
}

func listsStructs(field reflect.Value) bool {
	return field.Kind() == reflect.Slice && field.Type().Elem().Kind() == reflect.Struct
}

// FirstError is the first error code in an answer, be it of the whole or of a part, or else 0.
func FirstError(resp kmsg.Response) int16 {
	code, _ := FirstRefusal(resp)
	return code
}

// FirstRefusal is FirstError, with the message that stands beside it, if any.
func FirstRefusal(resp kmsg.Response) (code int16, message *string) {
	for part := range parts(reflect.ValueOf(resp)) {
		if code := part.FieldByName("ErrorCode"); code.IsValid() && code.Int() != 0 {
			if text := part.FieldByName("ErrorMessage"); text.IsValid() {
				message, _ = reflect.TypeAssert[*string](text)
			}
			return int16(code.Int()), message
		}
	}
	return 0, nil
}

// SetMessages gives every part of an answer that has room for one the same error message.
func SetMessages(resp kmsg.Response, message *string) {
	for part := range parts(reflect.ValueOf(resp)) {
		if field := part.FieldByName("ErrorMessage"); field.IsValid() {
			field.Set(reflect.ValueOf(message))
		}
	}
}

// readdress replaces each broker's address in an answer, and reports whether there was one.
func readdress(resp kmsg.Response, replace func(string, int32) (string, int32)) (found bool) {
	for part := range parts(reflect.ValueOf(resp)) {
		if host, port := part.FieldByName("Host"), part.FieldByName("Port"); host.Kind() == reflect.String && port.CanInt() && port.Int() > 0 {
			name, number := replace(host.String(), int32(port.Int()))
			host.SetString(name)
			port.SetInt(int64(number))
			found = true
		}
	}
	return found
}

// Subjects is what a request names. Newer versions name a topic by its id alone.
type Subjects struct {
	Topics, Groups []string
	TopicIDs       [][16]byte
}

// SubjectsOf lists the topics and groups in a request.
func SubjectsOf(req kmsg.Request) (s Subjects) {
	for part := range parts(reflect.ValueOf(req)) {
		for field, value := range part.Fields() {
			switch field.Name {
			case "Topic", "Topics":
				s.Topics = appendNames(s.Topics, value)
			case "Group", "Groups":
				s.Groups = appendNames(s.Groups, value)
			case "TopicID":
				id, _ := reflect.TypeAssert[[16]byte](value)
				s.TopicIDs = append(s.TopicIDs, id)
			}
		}
	}
	return s
}

func appendNames(names []string, value reflect.Value) []string {
	if value = reflect.Indirect(value); value.Kind() == reflect.String {
		return append(names, value.String())
	}
	if value.IsValid() && value.Type() == reflect.TypeFor[[]string]() {
		return append(names, value.Interface().([]string)...)
	}
	return names
}

// Refusal answers a request with an error, on the whole and on each topic, partition or group that it names.
func Refusal(req kmsg.Request, code int16) kmsg.Response {
	resp := req.ResponseKind()
	refuse(reflect.ValueOf(req).Elem(), reflect.ValueOf(resp).Elem(), code)
	if fetch, ok := resp.(*kmsg.FetchResponse); ok && len(fetch.Topics) > 0 {
		fetch.ErrorCode = 0 // Clients take that one for an error of the session, and read no further.
		for _, topic := range fetch.Topics {
			for i := range topic.Partitions {
				topic.Partitions[i].RecordBatches = []byte{} // librdkafka rejects null.
				topic.Partitions[i].AbortedTransactions = []kmsg.FetchResponseTopicPartitionAbortedTransaction{}
			}
		}
	}
	return resp
}

// Entry is what one entry of a request's list names: a topic, a group, a transactional id or something that has settings.
type Entry struct {
	Name string
	// ID is that of a topic, and ResourceType that of something with settings.
	ID           [16]byte
	ResourceType kmsg.ConfigResourceType
}

func entryOf(part reflect.Value) (e Entry) {
	if part.Kind() == reflect.String {
		return Entry{Name: part.String()}
	}
	for field, value := range part.Fields() {
		switch field.Name {
		case "Topic", "Group", "ResourceName":
			e.Name = strings.Join(appendNames(nil, value), "")
		case "TopicID":
			e.ID, _ = reflect.TypeAssert[[16]byte](value)
		case "ResourceType":
			e.ResourceType, _ = reflect.TypeAssert[kmsg.ConfigResourceType](value)
		}
	}
	return e
}

// NameIn is the text in a field that the request must have.
func NameIn(req kmsg.Request, field string) string {
	text, _ := reflect.TypeAssert[string](reflect.ValueOf(req).Elem().FieldByName(field))
	return text
}

// SetAside takes the entries for which there is a denial out of a list that a call's request must have. Each stands in the
// answer again, as refuse words it.
func SetAside(call *Call, list string, denial func(Entry) *kerr.Error, refuse func(kmsg.Request, *kerr.Error) kmsg.Response) {
	asked := reflect.ValueOf(call.Request).Elem().FieldByName(list)
	var errs []*kerr.Error
	kept, aside := asked.Slice(0, 0), map[*kerr.Error]reflect.Value{}
	for i := range asked.Len() {
		err := denial(entryOf(asked.Index(i)))
		if err == nil {
			kept = reflect.Append(kept, asked.Index(i))
			continue
		}
		if !aside[err].IsValid() {
			errs, aside[err] = append(errs, err), reflect.Zero(asked.Type())
		}
		aside[err] = reflect.Append(aside[err], asked.Index(i))
	}
	for _, err := range errs {
		asked.Set(aside[err])
		refused := reflect.ValueOf(refuse(call.Request, err)).Elem()
		call.Amend(func(resp kmsg.Response) {
			for field, answered := range reflect.ValueOf(resp).Elem().Fields() {
				if listsStructs(answered) {
					answered.Set(reflect.AppendSlice(answered, refused.FieldByIndex(field.Index)))
				}
			}
		})
	}
	asked.Set(kept)
}

// askedAs gives the request's name for those lists of an answer that it calls otherwise.
var askedAs = map[string][]string{"Coordinators": {"CoordinatorKeys"}, "TransactionStates": {"TransactionalIDs"}, "Results": {"Creations", "Filters", "Users"}}

// refuse fills in a part of an answer from the part of the request that it is about.
func refuse(asked, part reflect.Value, code int16) {
	if fresh, ok := reflect.TypeAssert[interface{ Default() }](part.Addr()); ok {
		fresh.Default()
	}
	for field, value := range part.Fields() {
		source := asked
		if asked.Kind() == reflect.Struct {
			source = asked.FieldByNameFunc(func(name string) bool { return name == field.Name || slices.Contains(askedAs[field.Name], name) })
		}
		switch field.Name {
		case "ErrorCode":
			value.SetInt(int64(code))
		case "Offset", "LowWatermark", "NodeID", "Port":
			value.SetInt(-1)
		case "Topic", "TopicID", "Partition", "Group", "Key", "MemberID", "TransactionalID", "ResourceType", "ResourceName":
			if source.IsValid() && source.Type() == field.Type {
				value.Set(source)
			}
		default:
			if !listsStructs(value) || source.Kind() != reflect.Slice || asked.Kind() != reflect.Struct {
				continue
			}
			value.Set(reflect.MakeSlice(field.Type, source.Len(), source.Len()))
			for i := range source.Len() {
				refuse(source.Index(i), value.Index(i), code)
			}
		}
	}
}

// Throttle makes an answer that of a broker to a client over its quota (KIP-219). Such a Fetch brings no records, and
// opens no session.
func Throttle(req kmsg.Request, resp kmsg.Response, millis int32) {
	if throttled, ok := resp.(kmsg.SetThrottleResponse); ok {
		throttled.SetThrottle(millis)
	}
	if fetch, ok := resp.(*kmsg.FetchResponse); ok {
		if fetch.Topics = nil; req.(*kmsg.FetchRequest).SessionEpoch <= 0 {
			fetch.SessionID = 0
		}
	}
}
