package placement

import "testing"

func TestKeysLandWhereJavaPutsThem(t *testing.T) {
	// "polygenelubricants" hashes to the most negative integer, and the emoji is two UTF-16 units.
	for key, want := range map[string]int32{"": 0, "billing": 9, "polygenelubricants": 0, "😀": 49} {
		if got := PartitionFor(key, 50); got != want {
			t.Errorf("%q is in partition %d, want %d", key, got, want)
		}
	}
}
