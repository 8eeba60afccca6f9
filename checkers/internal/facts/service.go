package facts

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Service is what a user's service made, and what crossed its wire.
type Service struct {
	history.Service
	// Exchanges are in the order in which they were sent.
	Exchanges []*history.Line
	// Outputs lists what the service's users can see, by the input that each is for. Those for none are under "".
	Outputs map[string][]Output
	// Stored holds the sum of each record in the output topic, aborted ones too.
	Stored map[Place]uint32
	// Settled is nil if the outputs were never read.
	Settled *history.Line

	// tries lists the Produce requests of each output, by its ID and by its input's.
	tries map[string][]Output
}

// Place is an offset in a partition.
type Place struct {
	event.TopicPartition
	Offset int64
}

// Output is a record of a service, and the entry that tells of it: a Produce, or a reading of the outputs.
type Output struct {
	*history.Line
	Record *history.Placed
}

// Place is where the record stands or was acknowledged.
func (o Output) Place() Place { return Place{o.TopicPartition(), o.Record.Offset} }

// IsAcked reports whether the Produce was acknowledged.
func (o Output) IsAcked() bool { return o.Reason == "" }

func newService(declared *history.Service) *Service {
	if declared == nil {
		return nil
	}
	return &Service{Service: *declared, Outputs: map[string][]Output{}, Stored: map[Place]uint32{}, tries: map[string][]Output{}}
}

func (s *Service) add(e *history.Line) {
	switch {
	case s == nil:
	case e.Type == history.Settled:
		s.Settled = e
	case e.Type == history.Exchanged:
		s.Exchanges = append(s.Exchanges, e)
	default:
		for i := range e.Records {
			if o := (Output{e, &e.Records[i]}); e.Topic == "" || e.ReadCommitted {
				s.Outputs[o.Record.Source] = append(s.Outputs[o.Record.Source], o)
			} else {
				s.Stored[o.Place()] = o.Record.Sum
			}
		}
	}
}

func (s *Service) finish() {
	if s == nil {
		return
	}
	slices.SortStableFunc(s.Exchanges, func(a, b *history.Line) int { return cmp.Compare(a.Sent(), b.Sent()) })
	sent := map[content][]Output{}
	for _, e := range s.Exchanges {
		for i := 0; i < len(e.Records) && e.Topic == s.Writes; i++ {
			o, of := Output{e, &e.Records[i]}, content{e.Life(), e.Records[i].Sum}
			sent[of] = append(sent[of], o)
			if s.tries[o.Record.ID] = append(s.tries[o.Record.ID], o); o.Record.Source != "" {
				s.tries[o.Record.Source] = append(s.tries[o.Record.Source], o)
			}
		}
	}
	if s.Reads == "" {
		s.joinRestamped(sent)
	}
}

// content is a key and a value, as one process sent them.
type content struct {
	history.Life
	sum uint32
}

// joinRestamped takes records for tries of one, if a process sent their key and value only until that was first
// acknowledged. Some clients, such as kafka-go, give each try a new timestamp and so a new ID.
func (s *Service) joinRestamped(sent map[content][]Output) {
	for _, tries := range sent {
		endsThem := func(o Output) bool { return o.IsAcked() || o.Line == tries[len(tries)-1].Line }
		if len(tries) > 1 && !slices.ContainsFunc(tries[:len(tries)-1], endsThem) {
			for _, try := range tries {
				s.tries[try.Record.ID] = tries
			}
		}
	}
}

// Tries lists the Produce requests that held an output, or any output for an input, given the id of either.
func (s *Service) Tries(id string) []Output { return s.tries[id] }

// Is reports whether an exchange is of one of some APIs.
func Is(e *history.Line, apis ...kmsg.Key) bool {
	return slices.ContainsFunc(apis, func(api kmsg.Key) bool { return e.Exchange.API == api.Name() })
}

// MayHaveActed reports whether a request succeeded, or may have.
func MayHaveActed(e *history.Line) bool { return e.Reason == "" || e.Reason == history.Unanswered }

// Since is the exchanges that were sent at a time or later.
func (s *Service) Since(t time.Duration) []*history.Line {
	i, _ := slices.BinarySearchFunc(s.Exchanges, t, func(e *history.Line, t time.Duration) int { return cmp.Compare(e.Sent(), t) })
	return s.Exchanges[i:]
}

// Next is the first exchange that fits among those that a process sent at a time or later, or nil.
func (s *Service) Next(life history.Life, from time.Duration, fits func(*history.Line) bool) *history.Line {
	for _, e := range s.Since(from) {
		if e.Life() == life && fits(e) {
			return e
		}
	}
	return nil
}

// Fetches lists the answers that gave an offset to an instance.
func (s *Service) Fetches(at Place) (fetches []*history.Line) {
	for _, e := range s.Exchanges {
		if e.Offset <= at.Offset && at.Offset < e.Exchange.End && e.TopicPartition() == at.TopicPartition {
			fetches = append(fetches, e)
		}
	}
	slices.SortStableFunc(fetches, func(a, b *history.Line) int { return cmp.Compare(a.Time, b.Time) })
	return fetches
}

// EndOf is the EndTxn that ended the transaction of a request, or may have. It is nil if there is none.
func (s *Service) EndOf(request *history.Line) *history.Line {
	return s.Next(request.Life(), request.Sent(), func(e *history.Line) bool {
		return Is(e, kmsg.EndTxn) && MayHaveActed(e) && e.Producer != nil && request.Producer != nil && e.Producer.ID == request.Producer.ID
	})
}

// MayHaveCommitted reports whether the transaction of a request was not left open or aborted.
func (s *Service) MayHaveCommitted(request *history.Line) bool {
	end := s.EndOf(request)
	return end != nil && !end.Abort
}

// CommitPast is the last commit that took the group past an offset from below it, or nil. One that got no answer counts.
func (s *Service) CommitPast(at Place) (passing *history.Line) {
	isPast := false
	for _, e := range s.Exchanges {
		offset := history.OffsetIn(e.Offsets, at.TopicPartition)
		if offset < 0 || !MayHaveActed(e) || (offset > at.Offset) == isPast || Is(e, kmsg.TxnOffsetCommit) && !s.MayHaveCommitted(e) {
			continue
		}
		if isPast = offset > at.Offset; isPast {
			passing = e
		}
	}
	return passing
}

// IsStored reports whether an acknowledged record stands where its answer said.
func (s *Service) IsStored(o Output) bool {
	sum, stands := s.Stored[o.Place()]
	return stands && sum == o.Record.Sum
}

// Overtaker is the acknowledged Produce that went on from a later sequence number than a record which its client should
// have tried again, and never had acknowledged. It is nil if there is none. A leader that has not seen a producer takes any
// sequence number for its first.
func (s *Service) Overtaker(try Output) *history.Line {
	tries := s.Tries(try.Record.ID)
	if try = tries[0]; try.Producer == nil || try.Exchange.Transactional {
		return nil
	}
	overtaker := s.Next(try.Life(), try.Sent(), func(e *history.Line) bool {
		return e.Reason == "" && e.Producer != nil && *e.Producer == *try.Producer && e.TopicPartition() == try.TopicPartition() && e.Exchange.Sequence > try.Exchange.Sequence
	})
	// After a refusal that is final, or one of unknown effect, the client may have told its user.
	if overtaker == nil || slices.ContainsFunc(tries, func(o Output) bool { return !o.Exchange.Retriable && o.Sent() <= overtaker.Sent() }) {
		return nil
	}
	return overtaker
}
