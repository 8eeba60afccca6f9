package wire

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Overheard is a request as somebody between its client and its broker reads it.
type Overheard struct {
	RequestHeader
	Request kmsg.Request
}

// Overhear decodes a request frame. The result points into the frame.
func Overhear(frame []byte) (o Overheard, err error) {
	var ok bool
	if o.RequestHeader, ok = PeekRequest(frame); !ok {
		return o, errors.New("the request has no header")
	}
	if o.Request = kmsg.RequestForKey(o.Key); o.Request == nil || o.Version < 0 || o.Version > o.Request.MaxVersion() {
		return o, fmt.Errorf("version %d of API key %d is not known", o.Version, o.Key)
	}
	o.Request.SetVersion(o.Version)
	_, body, err := splitRequest(frame, o.Request.IsFlexible())
	if err == nil {
		err = new(layouts).checkEntries(o.RequestHeader, body)
	}
	if err != nil {
		return o, err
	}
	return o, o.Request.ReadFrom(body)
}

// IsAnswered is false for a Produce with acks=0.
func (o Overheard) IsAnswered() bool {
	produce, ok := o.Request.(*kmsg.ProduceRequest)
	return !ok || produce.Acks != 0
}

// ReadAnswer decodes the request's answer. The result points into the frame.
func (o Overheard) ReadAnswer(frame []byte) (kmsg.Response, error) {
	resp := o.Request.ResponseKind()
	resp.SetVersion(o.Version)
	return resp, readResponse(resp, frame, o.CorrelationID)
}

// AnswerFrame encodes an answer to the request.
func (o Overheard) AnswerFrame(resp kmsg.Response) []byte {
	resp.SetVersion(o.Version)
	frame := kbin.AppendInt32(nil, o.CorrelationID)
	if hasHeaderTags(resp) {
		frame = append(frame, 0)
	}
	return resp.AppendTo(frame)
}

// Placeholder is a request that has no effect, and whose answer takes the same place in the connection's order.
func (o Overheard) Placeholder() []byte {
	return appendRequest(nil, kmsg.NewPtrApiVersionsRequest(), o.CorrelationID, "")
}
