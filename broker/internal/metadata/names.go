package metadata

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/brokerlab/brokerlab/internal/placement"
)

const maxTopicNameLength = 249

// CheckTopicName says, in Kafka's words, why a name is not a legal topic name.
func CheckTopicName(name string) error {
	var why string
	switch {
	case name == "":
		why = "the empty string is not allowed"
	case name == "." || name == "..":
		why = "'" + name + "' is not allowed"
	case len(name) > maxTopicNameLength:
		why = fmt.Sprintf("the length of '%.300s' is longer than the max allowed length %d", name, maxTopicNameLength)
	case strings.ContainsFunc(name, isIllegalInTopicName):
		why = "'" + name + "' contains one or more characters other than ASCII alphanumerics, '.', '_' and '-'"
	default:
		return nil
	}
	return errors.New("Topic name is invalid: " + why)
}

func isIllegalInTopicName(r rune) bool {
	legal := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '_' || r == '-'
	return !legal
}

// OffsetsTopic holds the state of groups, and their offsets.
const OffsetsTopic = placement.OffsetsTopic

// TransactionsTopic holds the state of transactional ids.
const TransactionsTopic = "__transaction_state"

// IsInternal reports whether a topic is one of those in which coordinators keep their state.
func IsInternal(name string) bool {
	return name == OffsetsTopic || name == TransactionsTopic || name == "__share_group_state"
}

// UUID identifies a cluster, a topic or an incarnation of a broker. As text it is unpadded URL-safe base64.
type UUID [16]byte

// NewUUID draws a version 4 UUID. As in Kafka its text never starts with a dash, which would read as a flag.
func NewUUID(random *rand.Rand) UUID {
	for {
		var id UUID
		binary.BigEndian.PutUint64(id[:8], random.Uint64())
		binary.BigEndian.PutUint64(id[8:], random.Uint64())
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
		if id.String()[0] != '-' {
			return id
		}
	}
}

func (id UUID) String() string { return base64.RawURLEncoding.EncodeToString(id[:]) }

// MarshalText writes the id as Kafka does.
func (id UUID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (id *UUID) UnmarshalText(text []byte) error {
	raw, err := base64.RawURLEncoding.DecodeString(string(text))
	if err != nil || len(raw) != len(id) {
		return fmt.Errorf("%.40q is not a UUID", text)
	}
	*id = UUID(raw)
	return nil
}

// CompilePattern makes a client's regular expression match whole names. Kafka's syntax is RE2, as Go's is.
func CompilePattern(pattern string) (matches func(name string) bool, err error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	compiled.Longest()
	return func(name string) bool { return compiled.FindString(name) == name }, nil
}
