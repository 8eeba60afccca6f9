package consoletools

import (
	"math"
	"testing"
)

func TestNumbersAreWrittenAsJavaWritesThem(t *testing.T) {
	for x, want := range map[float64]string{0: "0.0", 1: "1.0", -0.25: "-0.25", 1e7: "1.0E7", 1.5e-4: "1.5E-4", math.Inf(1): "Infinity"} {
		if got := javaFloat(x, 64); got != want {
			t.Errorf("%v is written %s, want %s", x, got, want)
		}
	}
}
