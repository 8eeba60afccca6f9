package wire

import (
	"encoding/binary"
	"errors"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// RequestHeader is the fixed start of a request frame.
type RequestHeader struct {
	Key           int16
	Version       int16
	CorrelationID int32
}

const requestHeaderBytes = 8

// PeekRequest reads the start of a request frame, and reports whether the frame was long enough to have one.
func PeekRequest(frame []byte) (RequestHeader, bool) {
	if len(frame) < requestHeaderBytes {
		return RequestHeader{}, false
	}
	r := kbin.Reader{Src: frame}
	return RequestHeader{Key: r.Int16(), Version: r.Int16(), CorrelationID: r.Int32()}, true
}

// AnswerTo returns a function that recognises the answer to a request frame, among those of the same connection.
func AnswerTo(request []byte) func(response []byte) bool {
	header, ok := PeekRequest(request)
	return func(response []byte) bool { return ok && header.isAnsweredBy(response) }
}

func (h RequestHeader) isAnsweredBy(response []byte) bool {
	return len(response) >= 4 && int32(binary.BigEndian.Uint32(response)) == h.CorrelationID
}

func appendRequest(dst []byte, req kmsg.Request, correlationID int32, clientID string) []byte {
	dst = kbin.AppendInt16(dst, req.Key())
	dst = kbin.AppendInt16(dst, req.GetVersion())
	dst = kbin.AppendInt32(dst, correlationID)
	dst = kbin.AppendString(dst, clientID)
	if req.IsFlexible() {
		dst = append(dst, 0)
	}
	return req.AppendTo(dst)
}

// splitRequest returns the parts of a whole frame that follow its RequestHeader. Both point into the frame.
func splitRequest(frame []byte, flexible bool) (clientID, body []byte, err error) {
	r := kbin.Reader{Src: frame[requestHeaderBytes:]}
	// The client id keeps its two-byte length in flexible versions too.
	if length := r.Int16(); length > 0 {
		clientID = r.Span(int(length))
	}
	if flexible {
		kmsg.SkipTags(&r)
	}
	if !r.Ok() {
		return nil, nil, errors.New("its header is cut short")
	}
	return clientID, r.Src, nil
}

// hasHeaderTags is false for ApiVersions, whose answer a client must parse before it knows the broker's versions.
func hasHeaderTags(resp kmsg.Response) bool {
	return resp.IsFlexible() && resp.Key() != int16(kmsg.ApiVersions)
}

func readResponse(resp kmsg.Response, frame []byte, correlationID int32) error {
	r := kbin.Reader{Src: frame}
	answered := r.Int32()
	if hasHeaderTags(resp) {
		kmsg.SkipTags(&r)
	}
	if !r.Ok() || answered != correlationID {
		return errors.New("it does not answer the oldest request in flight")
	}
	return resp.ReadFrom(r.Src)
}

// ClientIDOf is the client id in a request frame, or in its beginning. It is empty if there is none.
func ClientIDOf(frame []byte) string {
	if len(frame) < requestHeaderBytes {
		return ""
	}
	clientID, _, _ := splitRequest(frame, false)
	return string(clientID)
}
