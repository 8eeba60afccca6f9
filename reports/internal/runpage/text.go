package runpage

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// count writes 12345 as 12,345.
func count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// counted is a count with its noun, which must have a regular plural.
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

// Seconds is latency for a number of seconds.
func Seconds(s float64) string { return latency(time.Duration(s * float64(time.Second))) }

// latency is a length of time, to about three digits.
func latency(d time.Duration) string {
	value, unit := d.Seconds(), " s"
	if d > 0 && d < time.Second {
		value, unit = value*1000, " ms"
	}
	if value >= 100 {
		return fmt.Sprintf("%.0f%s", value, unit)
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + unit
}

func joinIDs(ids []int32) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.Itoa(int(id))
	}
	return strings.Join(texts, ", ")
}

// shorten cuts the middle out of a long name, since names often differ only at their ends.
func shorten(name string, maxRunes int) string {
	runes := []rune(name)
	if len(runes) <= maxRunes {
		return name
	}
	half := (maxRunes - 1) / 2
	return string(runes[:half]) + "…" + string(runes[len(runes)-half:])
}
