package groups

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ResetFile holds offsets by group. Lines that name no group stand under "".
type ResetFile map[string]kadm.Offsets

func (f ResetFile) of(group string) kadm.Offsets {
	if offsets, found := f[group]; found {
		return offsets
	}
	return f[""]
}

// ParseResetFile reads lines of TOPIC,PARTITION,OFFSET, or of GROUP,TOPIC,PARTITION,OFFSET.
func ParseResetFile(text []byte) (ResetFile, error) {
	reader := csv.NewReader(transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	reader.FieldsPerRecord, reader.TrimLeadingSpace = -1, true
	file, width := ResetFile{}, 0
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if len(fields) == 1 && strings.TrimSpace(fields[0]) == "" {
			continue
		}
		line, _ := reader.FieldPos(0)
		if err := file.add(fields); err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		if width != 0 && len(fields) != width {
			return nil, fmt.Errorf("line %d: either every line names its group, or none does", line)
		}
		width = len(fields)
	}
	if len(file) == 0 {
		return nil, errors.New("the file holds no offsets")
	}
	return file, nil
}

func (f ResetFile) add(fields []string) error {
	malformed := fmt.Errorf("expected TOPIC,PARTITION,OFFSET or GROUP,TOPIC,PARTITION,OFFSET, with no heading, but found %q", strings.Join(fields, ","))
	if len(fields) == 3 {
		fields = slices.Insert(fields, 0, "")
	}
	if len(fields) != 4 {
		return malformed
	}
	group, topic := strings.TrimSpace(fields[0]), strings.TrimSpace(fields[1])
	partition, partitionErr := strconv.ParseUint(strings.TrimSpace(fields[2]), 10, 31)
	at, offsetErr := strconv.ParseInt(strings.TrimSpace(fields[3]), 10, 64)
	if topic == "" || partitionErr != nil || offsetErr != nil {
		return malformed
	}
	offsets := f[group]
	if _, seen := offsets.Lookup(topic, int32(partition)); seen {
		return fmt.Errorf("%s-%d is listed more than once", topic, partition)
	}
	offsets.Add(kadm.Offset{Topic: topic, Partition: int32(partition), At: at})
	f[group] = offsets
	return nil
}

// ParseTopics reads arguments such as "orders" and "orders:0,1". A whole topic is given no partitions.
func ParseTopics(arguments []string) (kadm.TopicsSet, error) {
	topics := kadm.TopicsSet{}
	for _, argument := range arguments {
		topic, list, narrowed := strings.Cut(argument, ":")
		if topic == "" {
			return nil, fmt.Errorf("--topic %q names no topic", argument)
		}
		if !narrowed || slices.Contains(arguments, topic) {
			topics[topic] = nil
			continue
		}
		for text := range strings.SplitSeq(list, ",") {
			partition, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
			if err != nil {
				return nil, fmt.Errorf("invalid partition %q in --topic %s", text, argument)
			}
			topics.Add(topic, int32(partition))
		}
	}
	return topics, nil
}

// ParseChoices reads a list such as "stable,empty", in any case, into the valid spellings.
func ParseChoices(list string, valid []string) (chosen []string, err error) {
	for text := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(valid, func(choice string) bool { return strings.EqualFold(choice, strings.TrimSpace(text)) })
		if i < 0 {
			return nil, fmt.Errorf("%q is not one of %s", text, strings.Join(valid, ", "))
		}
		chosen = append(chosen, valid[i])
	}
	return chosen, nil
}

// ParseDatetime reads a time that, as in Kafka's tool, is in UTC unless it names a zone.
func ParseDatetime(text string) (time.Time, error) {
	for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
		if at, err := time.Parse("2006-01-02T15:04:05"+zone, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("--to-datetime takes YYYY-MM-DDThh:mm:ss.sss, with or without a zone such as +01:00, not %q", text)
}

var isoDuration = regexp.MustCompile(`(?i)^P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$`)

// ParseDuration reads an ISO 8601 duration of days, hours, minutes and seconds.
func ParseDuration(text string) (time.Duration, error) {
	parts := isoDuration.FindStringSubmatch(text)
	if parts == nil || strings.Join(parts[1:], "") == "" {
		return 0, fmt.Errorf("--by-duration takes PnDTnHnMnS, such as PT30M or P1DT12H, not %q", text)
	}
	// Go has no unit for days, so they are written as 24 times that many hours.
	duration, err := time.ParseDuration(strings.Repeat("0"+parts[1]+"h", 24) + "0" + parts[2] + "h0" + parts[3] + "m0" + parts[4] + "s")
	if err != nil {
		return 0, fmt.Errorf("--by-duration %s is too long", text)
	}
	return duration, nil
}
