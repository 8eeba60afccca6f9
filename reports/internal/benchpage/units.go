package benchpage

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// direction says which way a figure is better. It is empty for a figure that is neither a rate nor a cost.
type direction string

const (
	higher direction = "higher is better"
	lower  direction = "lower is better"
)

var (
	timeUnits = []string{"s", "ms", "µs", "ns"}
	sizeUnits = []string{"B", "KiB", "MiB", "GiB"}
)

func better(unit string) direction {
	amount, per, _ := strings.Cut(unit, "/")
	switch {
	case per == "s" || per == "min":
		return higher
	case slices.Contains(timeUnits, amount) || slices.Contains(sizeUnits, amount):
		return lower
	}
	return ""
}

func isTimePerGiB(unit string) bool {
	amount, per, _ := strings.Cut(unit, "/")
	return per == "GiB" && slices.Contains(timeUnits, amount)
}

// number keeps three digits, or all before the point.
func number(value float64) string {
	if math.Abs(value) >= 100 {
		return message.NewPrinter(language.English).Sprintf("%.0f", value)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

func quantity(value float64, unit string) string {
	return strings.TrimSpace(number(value) + " " + unit)
}
