// Package figure writes numbers and times for people, alike in a terminal and on a page.
package figure

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Count writes 12345 as 12,345.
func Count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// Counted is a count with its noun, which must have a regular plural.
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Seconds is Duration for a number of seconds.
func Seconds(s float64) string { return Duration(time.Duration(math.Round(s * float64(time.Second)))) }

// Millis is Duration for a number of milliseconds.
func Millis(ms float64) string { return Seconds(ms / 1000) }

// Duration is a length of time, to about three digits.
func Duration(d time.Duration) string {
	value, unit := d.Seconds(), " s"
	if d > 0 && d < time.Second {
		value, unit = value*1000, " ms"
	}
	if value >= 100 {
		return fmt.Sprintf("%.0f%s", value, unit)
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + unit
}
