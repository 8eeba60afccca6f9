package harness

import (
	"regexp"
	"strings"
)

// ShowsAll reports whether some output has each expected line. It ignores the width of spaces, and lets "..." stand for anything.
func ShowsAll(lines []string, expected string) bool {
	output := strings.Join(lines, "\n")
	for line := range strings.Lines(expected) {
		words := strings.Fields(regexp.QuoteMeta(line))
		pattern := strings.ReplaceAll(strings.Join(words, `[ \t]+`), `\.\.\.`, ".*")
		if len(words) > 0 && !regexp.MustCompile(`(^|\s)`+pattern+`(\s|$)`).MatchString(output) {
			return false
		}
	}
	return true
}
