package differential

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
)

// Transcript is a sequence's requests and one broker's answers.
type Transcript []Exchange

// Exchange is a request and its answer.
type Exchange struct {
	// API has the version too, as in "Fetch 12".
	API             string
	Request, Answer []Field
}

func (e Exchange) String() string {
	return fmt.Sprintf("%s %s\n    -> %s", e.API, nested(e.Request), nested(e.Answer))
}

// nested leaves out of each path what it shares with the one before.
func nested(fields []Field) string {
	var text strings.Builder
	last := ""
	for _, f := range fields {
		parent := f.Path[:strings.LastIndex(f.Path, ".")+1]
		if parent != last {
			text.WriteString("| " + parent[strings.LastIndex(strings.TrimSuffix(parent, "."), ".")+1:])
		}
		text.WriteString(f.Path[len(parent):] + "=" + f.Value + " ")
		last = parent
	}
	return text.String()
}

func checksum(s string) uint32 { return crc32.ChecksumIEEE([]byte(s)) }

// Recorded is a transcript that has only a checksum of each request, which tells whether the generator still makes it.
func (t Transcript) Recorded() Transcript {
	recorded := slices.Clone(t)
	for i, e := range t {
		recorded[i].Request = []Field{{"Checksum", fmt.Sprintf("%08x", checksum(fmt.Sprint(e.Request)))}}
	}
	return recorded
}

// Difference is the first field in which two transcripts differ.
type Difference struct {
	// At is the index of the exchange.
	At          int
	API, Path   string
	Ours, Kafka string
}

var indexes = regexp.MustCompile(`\[\d+\]`)

// Kind is the same for differences that are likely to have one cause.
func (d Difference) Kind() string {
	api, _, _ := strings.Cut(d.API, " ")
	kind := api + " " + indexes.ReplaceAllString(d.Path, "")
	if strings.HasSuffix(d.Path, "ErrorCode") {
		kind += " " + d.Ours + "/" + d.Kafka
	}
	return kind
}

func (d Difference) String() string {
	return fmt.Sprintf("exchange %d, %s, %s: ours is %s, Kafka's is %s", d.At, d.API, d.Path, d.Ours, d.Kafka)
}

// Compare gives the first difference that is not tolerated, if there is one, and the lines of docs/reference/differences.md that
// excused others. Kafka's transcript is a recorded one.
func Compare(ours, kafka Transcript) (unlisted *Difference, excuses []string) {
	recorded := ours.Recorded()
	for i := range max(len(ours), len(kafka)) {
		mine, theirs := recorded.at(i), kafka.at(i)
		differences := compareFields(mine.Answer, theirs.Answer)
		if mine.API != theirs.API || !slices.Equal(mine.Request, theirs.Request) {
			differences = []Difference{{Path: requestPath, Ours: mine.API + " " + nested(mine.Request), Kafka: theirs.API + " " + nested(theirs.Request)}}
		}
		for _, d := range differences {
			d.At, d.API = i, mine.API
			c := circumstances{Difference: d, before: ours[:min(i, len(ours))], ours: ours.at(i), kafka: theirs}
			excuse := slices.IndexFunc(tolerances, func(t tolerance) bool { return t.covers(c) })
			if excuse < 0 {
				return &d, excuses
			}
			if excuses = append(excuses, tolerances[excuse].line); tolerances[excuse].parts {
				return nil, excuses
			}
		}
	}
	return nil, excuses
}

// requestPath is the path of a difference in what comes next. The sequences have parted there, or the generator has changed.
const requestPath = "the request"

func (t Transcript) at(i int) Exchange {
	if i < len(t) {
		return t[i]
	}
	return Exchange{API: "End"}
}

// compareFields puts error codes first, since they explain the rest.
func compareFields(ours, kafka []Field) []Difference {
	if slices.Equal(ours, kafka) {
		return nil
	}
	var codes, others []Difference
	for _, f := range distinct(slices.Concat(ours, kafka), func(f Field) string { return f.Path }) {
		switch d := (Difference{Path: f.Path, Ours: valueAt(ours, f.Path), Kafka: valueAt(kafka, f.Path)}); {
		case d.Ours == d.Kafka:
		case f.Path == "Connection":
			return []Difference{d}
		case strings.HasSuffix(f.Path, "ErrorCode"):
			codes = append(codes, d)
		default:
			others = append(others, d)
		}
	}
	return append(codes, others...)
}

func valueAt(fields []Field, path string) string {
	var value string
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Path == path }); i >= 0 {
		value = fields[i].Value
	}
	return cmp.Or(value, "0")
}
