package settings

import "testing"

func TestADoubleIsWrittenAsJavaWritesIt(t *testing.T) {
	for given, want := range map[string]string{".25": "0.25", "1": "1.0", "0": "0.0", "0.001": "0.001", "1e-5": "1.0E-5", "12500000": "1.25E7"} {
		if got := Double.Canonical(given); got != want {
			t.Errorf("%s is written as %s, want %s", given, got, want)
		}
	}
}
