package history

import (
	"errors"
	"fmt"
	"slices"
)

// validate refuses an entry that the checkers would otherwise pass over or misread.
func (e *Entry) validate() error {
	if slices.ContainsFunc(e.Records, func(r Record) bool { return r.ID == "" }) && e.Type == Invoke {
		return errors.New(`a record that is sent needs an "id"`)
	}
	if slices.ContainsFunc(e.Offsets, func(o PartitionOffset) bool { return o.Topic == "" }) {
		return errors.New(`each of the "offsets" needs a "topic"`)
	}
	switch e.Type {
	case Invoke, OK, Fail, Unknown:
		return e.validateOperation()
	case FinalRead, Process:
		return e.needTopic()
	case Exchanged:
		if e.Exchange == nil {
			return errors.New(`an entry of type exchange needs an "exchange"`)
		}
		return nil
	case Fault:
		if e.Fault == nil {
			return errors.New(`an entry of type fault needs a "fault"`)
		}
		return oneOf("phase", e.Fault.Phase, Injected, Undone, NeverFired)
	default:
		return oneOf("type", e.Type, Invoke, OK, Fail, Unknown, Assign, Revoke, Process, Fault, Event, FinalRead, Exchanged, Output, Settled)
	}
}

func (e *Entry) validateOperation() error {
	switch e.Op {
	case OpSend:
		if e.Type == Invoke && len(e.Records) != 1 {
			return fmt.Errorf("the invoke of a send needs exactly one record, and this one has %d", len(e.Records))
		}
		if e.Type == Invoke {
			return e.needTopic()
		}
		return nil
	case OpLatest:
		if e.Type == Invoke {
			return e.needTopic()
		}
		return nil
	case OpEnd:
		if e.Type == Invoke && e.Transaction == 0 {
			return errors.New(`the invoke of an end-transaction needs a "transaction"`)
		}
		return nil
	case OpPoll, OpSeek:
		if e.Type == OK {
			return e.needTopic()
		}
		return nil
	default:
		return oneOf("op", e.Op, OpHalt, OpSend, OpPoll, OpSeek, OpLatest, OpDrain, OpJoin, OpHeartbeat, OpLeave, OpCommit, OpCommitted, OpEnd)
	}
}

func (e *Entry) needTopic() error {
	if e.Topic == "" {
		return errors.New(`the entry needs a "topic"`)
	}
	return nil
}

func oneOf[S ~string](field string, value S, valid ...S) error {
	if slices.Contains(valid, value) {
		return nil
	}
	return fmt.Errorf("unknown %s %q: it must be one of %v", field, value, valid)
}
