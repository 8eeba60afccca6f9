package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/brokerlab/brokerlab/scenarios/bench"
)

// benchText is a table for each case, and one of the targets.
func benchText(result bench.Result) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "Each figure is the median of its rounds, with their range in brackets.")
	for _, suite := range result.Suites {
		for _, measured := range suite.Cases {
			fmt.Fprintf(table, "\n%s: %s\n", suite.Name, measured.Name)
			writeCase(table, measured)
		}
	}
	if len(result.Targets) > 0 {
		fmt.Fprintln(table, "\nTarget\tGoal\tMeasured\t")
	}
	for _, target := range result.Targets {
		verdict := "MISSED"
		if target.Met {
			verdict = "met"
		}
		measured := strings.TrimSpace(threeDigits(target.Measured) + " " + target.Unit)
		if target.Min < target.Max {
			measured += rangeText(target.Min, target.Max)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", target.Measure, target.Goal, measured, verdict)
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	return text.String()
}

// writeCase gives each contender a column, and each figure that any of them has a row.
func writeCase(table io.Writer, measured bench.Case) {
	var labels []string
	cells := map[string][]string{}
	for column, entry := range measured.Entries {
		fmt.Fprintf(table, "\t%s", entry.Contender)
		for _, figure := range entry.Figures {
			label := figure.Name + ", " + figure.Unit
			if cells[label] == nil {
				labels = append(labels, label)
				cells[label] = slices.Repeat([]string{"-"}, len(measured.Entries))
			}
			cells[label][column] = threeDigits(figure.Median)
			if len(figure.Samples) > 1 {
				cells[label][column] += rangeText(figure.Min, figure.Max)
			}
		}
	}
	fmt.Fprintln(table)
	for _, label := range labels {
		fmt.Fprintf(table, "  %s\t%s\n", strings.TrimSuffix(label, ", "), strings.Join(cells[label], "\t"))
	}
}

func rangeText(least, most float64) string {
	return fmt.Sprintf(" (%s-%s)", threeDigits(least), threeDigits(most))
}

// threeDigits keeps at least three significant digits, and uses no exponent for a large number.
func threeDigits(value float64) string {
	if math.Abs(value) >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}
