// Package service follows a user's service from outside. The lab feeds it inputs that carry ids, looks for those ids in
// what comes out, and records the requests that explain where one went.
//
// It is the same for every way of running a service, since it sees only [wire.Exchange]s and lines of text.
package service

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/net/batch"
)

// IDPlaceholder stands for an input's id in the template of its value.
const IDPlaceholder = "{id}"

const (
	numberDigits = 6
	// MaxInputs is how many a run can feed at its steady pace. That leaves numbers for those that end it.
	MaxInputs = 900_000
)

// IDs names the inputs of one run. An id is 13 digits, so it fits a JSON string or number, a double and a 64-bit
// integer. The first seven are the run's own, which keeps runs apart that share a database.
type IDs struct{ prefix string }

// NewIDs begins with no 1, which would be that of a time in milliseconds.
func NewIDs(random *rand.Rand) IDs { return IDs{fmt.Sprint(2_000_000 + random.IntN(8_000_000))} }

// Of is the id of the input that has a number, from 1.
func (ids IDs) Of(number int) string { return fmt.Sprintf("%s%0*d", ids.prefix, numberDigits, number) }

// In lists the ids that stand anywhere in some texts, each once.
func (ids IDs) In(texts ...[]byte) (found []string) {
	for _, text := range texts {
		for {
			_, rest, ok := bytes.Cut(text, []byte(ids.prefix))
			if text = rest; !ok || len(rest) < numberDigits {
				break
			}
			if number := rest[:numberDigits]; len(bytes.Trim(number, "0123456789")) == 0 {
				found = append(found, ids.prefix+string(number))
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Describe is an output as a history has it: once for each input whose id it holds, or else once with no Source. Its
// Sum is of its key and value. Its ID also covers its timestamp, which a client's own retry keeps, and a new send does not.
func (ids IDs) Describe(r batch.Record) (records []history.Record) {
	texts := [][]byte{r.Key, r.Value}
	sum := crc32.Update(crc32.ChecksumIEEE(r.Key), crc32.IEEETable, r.Value)
	identity := fnv.New64a()
	fmt.Fprint(identity, r.Timestamp, len(r.Key))
	for _, h := range r.Headers {
		texts = append(texts, h.Value)
	}
	identity.Write(bytes.Join(texts, nil))
	sources := ids.In(texts...)
	if len(sources) == 0 {
		sources = []string{""}
	}
	for _, source := range sources {
		records = append(records, history.Record{Offset: r.Offset, ID: fmt.Sprintf("%016x", identity.Sum64()), Sum: sum, Source: source})
	}
	return records
}
