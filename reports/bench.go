package reports

import (
	"io"
	"os"

	"github.com/brokerlab/brokerlab/scenarios/bench"
)

// WriteBench makes dir if need be, and writes bench.json in it.
func WriteBench(dir string, r bench.Result) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return writeFile(dir, "bench.json", func(w io.Writer) error { return writeJSON(w, r) })
}
