package scenarios_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/scenarios"
)

// FuzzParse requires that a refusal names the file, and that what is accepted can be written out and read back.
func FuzzParse(f *testing.F) {
	for _, name := range scenarios.Names() {
		source, err := scenarios.Source(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(source)
	}
	for _, source := range []string{"", "\ufeffname: a\r\n", "a: &a [*a]", "a: &a {b: 1}\n<<: *a", "? [a]\n: !!binary x", "---\n---\n"} {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		parsed, err := scenarios.Parse("fuzz.yaml", source)
		if err != nil {
			if !strings.Contains(err.Error(), "fuzz.yaml") {
				t.Fatalf("the refusal names no file: %v", err)
			}
			return
		}
		written, err := scenarios.Marshal(parsed)
		if err != nil {
			t.Fatal(err)
		}
		reread, err := scenarios.Parse("written.yaml", written)
		if err != nil {
			t.Fatalf("%v\n%s", err, written)
		}
		if again, err := scenarios.Marshal(reread); err != nil || !bytes.Equal(again, written) {
			t.Fatalf("%s\nwas read back as\n%s%v", written, again, err)
		}
	})
}
