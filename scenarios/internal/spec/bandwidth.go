package spec

import (
	"fmt"
	"regexp"
	"strconv"
)

// Bandwidth is bits a second. A file gives it with a unit: 100Mbit/s, 1Gbps, 10MB/s.
type Bandwidth int64

const maxBandwidth = 1e15

var (
	bandwidthPattern = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?) ?([kKMG]i?|[mg]|)(bit|bit/s|b/s|bps|B/s)$`)
	unitPrefixes     = map[string]float64{
		"": 1, "k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6, "g": 1e9, "G": 1e9,
		"ki": 1 << 10, "Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30,
	}
)

// UnmarshalText reads a number and its unit.
func (b *Bandwidth) UnmarshalText(text []byte) error {
	parts := bandwidthPattern.FindStringSubmatch(string(text))
	if parts == nil {
		return fmt.Errorf("must be a number with a unit, such as 100Mbit/s or 10MB/s, not %.60q", text)
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	bits := number * unitPrefixes[parts[2]]
	if parts[3] == "B/s" {
		bits *= 8
	}
	if err != nil || bits > maxBandwidth {
		return fmt.Errorf("must be at most %v", Bandwidth(maxBandwidth))
	}
	*b = Bandwidth(bits)
	return nil
}

// MarshalText writes what String does.
func (b Bandwidth) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// String uses the largest unit that loses nothing.
func (b Bandwidth) String() string {
	prefix := ""
	for _, larger := range []string{"k", "M", "G"} {
		if b == 0 || b%1000 != 0 {
			break
		}
		b, prefix = b/1000, larger
	}
	return fmt.Sprintf("%d%sbit/s", int64(b), prefix)
}
