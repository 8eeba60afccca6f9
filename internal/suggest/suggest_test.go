package suggest

import (
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	verbs := []string{"kill", "stop", "power-loss"}
	for word, want := range map[string]string{
		"kil":                    `; did you mean "kill"?`,
		"sotp":                   `; did you mean "stop"?`,
		"POWER_LOSS":             `; did you mean "power-loss"?`,
		"explode":                "; choose from kill, stop, power-loss",
		strings.Repeat("k", 1e6): "; choose from kill, stop, power-loss",
	} {
		if got := Hint(word, verbs); got != want {
			t.Errorf("Hint(%.20q) = %q, want %q", word, got, want)
		}
	}
}
