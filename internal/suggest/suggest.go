// Package suggest finds what a misspelt word was probably meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// maxWordBytes keeps the quadratic comparison away from input that is no name at all.
	maxWordBytes = 256
	// maxListed is the most candidates that a hint spells out.
	maxListed = 24
)

// Closest returns the candidate that is fewest edits from word, the first of them in a tie, if it is near enough
// to be a likely fix. Case is ignored.
func Closest(word string, candidates []string) (string, bool) {
	if word == "" || len(word) > maxWordBytes {
		return "", false
	}
	word = strings.ToLower(word)
	best, bestEdits := "", 0
	for _, candidate := range candidates {
		edits := levenshtein.ComputeDistance(word, strings.ToLower(candidate))
		longer := max(len(word), len(candidate))
		if edits >= longer || edits > max(2, longer/3) {
			continue
		}
		if best == "" || edits < bestEdits {
			best, bestEdits = candidate, edits
		}
	}
	return best, best != ""
}

// ClosestDotted is Closest for names made of words between dots. Long names share many words, so it offers none that
// has another word in the place of one that was typed.
func ClosestDotted(name string, candidates []string) (string, bool) {
	best, ok := Closest(name, candidates)
	if !ok || levenshtein.ComputeDistance(strings.ToLower(name), best) <= 2 {
		return best, ok
	}
	for word := range strings.SplitSeq(strings.NewReplacer("_", ".", "-", ".").Replace(name), ".") {
		if _, near := Closest(word, strings.Split(best, ".")); !near {
			return "", false
		}
	}
	return best, true
}

// Hint is the end of a sentence that refuses word: the likely fix, or else the choices if they are few, or else
// nothing.
func Hint(word string, candidates []string) string {
	if likely, ok := Closest(word, candidates); ok {
		return fmt.Sprintf("; did you mean %q?", likely)
	}
	if len(candidates) == 0 || len(candidates) > maxListed {
		return ""
	}
	return "; choose from " + strings.Join(candidates, ", ")
}
