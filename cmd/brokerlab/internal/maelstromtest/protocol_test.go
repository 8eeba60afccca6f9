package maelstromtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Maelstrom's limits, and the longest line that its Go library reads.
const (
	initTimeout    = 10 * time.Second
	requestTimeout = 5 * time.Second
	finalPollTime  = 10 * time.Second
	maxLineBytes   = 65535
)

type envelope struct {
	ID   int64           `json:"id"`
	Src  string          `json:"src"`
	Dest string          `json:"dest"`
	Body json.RawMessage `json:"body"`
}

type request struct {
	Type    string           `json:"type"`
	MsgID   int64            `json:"msg_id"`
	NodeID  string           `json:"node_id,omitzero"`
	NodeIDs []string         `json:"node_ids,omitzero"`
	Key     string           `json:"key,omitzero"`
	Msg     int64            `json:"msg,omitzero"`
	Offsets map[string]int64 `json:"offsets,omitzero"`
	Keys    []string         `json:"keys,omitzero"`
}

type reply struct {
	Type      string `json:"type"`
	MsgID     int64  `json:"msg_id"`
	InReplyTo int64  `json:"in_reply_to"`
	Offset    int64  `json:"offset"`
	// Msgs holds pairs of an offset and a value.
	Msgs    map[string][][]int64 `json:"msgs"`
	Offsets map[string]int64     `json:"offsets"`
	Code    int                  `json:"code"`
	Text    string               `json:"text"`
}

// replyFields is what each type of reply must have, besides type and in_reply_to.
var replyFields = map[string][]string{
	"init_ok":                   {},
	"send_ok":                   {"offset"},
	"poll_ok":                   {"msgs"},
	"commit_offsets_ok":         {},
	"list_committed_offsets_ok": {"offsets"},
	"error":                     {"code"},
}

// definiteCodes are the errors which promise that the request did not and never will take effect.
var definiteCodes = []int{1, 10, 11, 12, 14, 20, 21, 22, 30}

func (r reply) isOK() bool { return r.Type != "error" }

func (r reply) isDefiniteError() bool { return !r.isOK() && slices.Contains(definiteCodes, r.Code) }

// checkFields holds an object to a closed schema, which Go's decoder does not: it ignores the case of names.
func checkFields(object []byte, required, optional []string) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(object, &fields); err != nil {
		return err
	}
	for _, name := range required {
		if value, there := fields[name]; !there || string(value) == "null" {
			return fmt.Errorf("field %q is missing or null", name)
		}
	}
	for name := range fields {
		if !slices.Contains(required, name) && !slices.Contains(optional, name) {
			return fmt.Errorf("field %q is not in the schema", name)
		}
	}
	return nil
}

func parseEnvelope(node string, line []byte) (envelope, error) {
	var e envelope
	if err := checkFields(line, []string{"src", "dest", "body"}, []string{"id"}); err != nil {
		return e, err
	}
	if err := json.Unmarshal(line, &e); err != nil {
		return e, err
	}
	if e.Src != node {
		return e, fmt.Errorf("src is %q", e.Src)
	}
	if e.Body[0] != '{' {
		return e, errors.New("the body is not an object")
	}
	return e, nil
}

func parseReply(asked request, body []byte) (reply, error) {
	var r reply
	if err := json.Unmarshal(body, &r); err != nil {
		return r, err
	}
	optional := []string{"msg_id"}
	switch {
	case r.Type == "error":
		optional = append(optional, "text")
	case r.Type != asked.Type+"_ok":
		return r, fmt.Errorf("%q is no answer to %s", r.Type, asked.Type)
	}
	if err := checkFields(body, append([]string{"type", "in_reply_to"}, replyFields[r.Type]...), optional); err != nil {
		return r, err
	}
	switch {
	case r.InReplyTo != asked.MsgID:
		return r, fmt.Errorf("in_reply_to is not %d", asked.MsgID)
	case r.Offset < 0:
		return r, errors.New("the offset is negative")
	case asked.Type == "commit_offsets" && r.isDefiniteError():
		// Maelstrom would record the poll as failed after its client had moved on, and then report a skip.
		return r, errors.New("a commit got a definite error")
	}
	for key, pairs := range r.Msgs {
		if _, wanted := asked.Offsets[key]; !wanted {
			return r, fmt.Errorf("key %q was not asked for", key)
		}
		// An empty list blinds Maelstrom's check for skips.
		if len(pairs) == 0 || slices.ContainsFunc(pairs, func(pair []int64) bool { return len(pair) != 2 }) {
			return r, fmt.Errorf("key %q does not hold pairs", key)
		}
	}
	return r, nil
}
