package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	// trialSeeds come first, so that a broker which cannot start is not waited for in every run.
	trialSeeds = 10
	// hangTimeout ends a search in which one turn of a node never returns. No count of steps can.
	hangTimeout = 10 * time.Minute
)

// campaign is the search that every mutant gets.
type campaign struct {
	from  uint64
	seeds int
	out   string
	// version is a digest of the unmutated program, and baseline what the search shows of that.
	version  []byte
	baseline exploration
}

// exploration is what matters here of explore --json.
type exploration struct {
	Seeds    int `json:"seeds"`
	Findings []struct {
		Seed    uint64 `json:"seed"`
		Anomaly struct {
			Kind string `json:"kind"`
		} `json:"anomaly"`
	} `json:"findings"`
	TroubledSeeds int            `json:"troubled_seeds"`
	Permitted     map[string]int `json:"permitted"`
}

// prepare makes sure that whatever a search finds is a mutant's doing.
func (c *campaign) prepare(ctx context.Context) (err error) {
	if c.out, err = filepath.Abs(c.out); err != nil {
		return err
	}
	err = withProgram(ctx, nil, func(program string) error {
		binary, err := os.ReadFile(program)
		digest := sha256.Sum256(binary)
		c.version = digest[:]
		return err
	})
	if err != nil {
		return err
	}
	c.baseline, err = c.search(ctx, nil)
	if err == nil && len(c.baseline.Findings)+c.baseline.TroubledSeeds > 0 {
		err = fmt.Errorf("with no mutant, brokerlab explore --from %d --seeds %d does not pass", c.from, c.seeds)
	}
	return err
}

// search explores with a mutant, or with none. It takes the result from an earlier search of the same program.
func (c *campaign) search(ctx context.Context, m *mutant) (found exploration, err error) {
	name, edit := "unmutated", ""
	if m != nil {
		name, edit = m.id(), fmt.Sprintf("%q %q %d %q", m.In, m.Old, m.Nth, m.New)
	}
	dir := filepath.Join(c.out, name)
	kept := filepath.Join(dir, fmt.Sprintf("%.8x.json", sha256.Sum256(fmt.Appendf(nil, "%x %d %d %s", c.version, c.from, c.seeds, edit))))
	if text, err := os.ReadFile(kept); err == nil && json.Unmarshal(text, &found) == nil {
		return found, nil
	}
	err = withProgram(ctx, m, func(program string) error {
		var text []byte
		for _, seeds := range []int{min(trialSeeds, c.seeds), c.seeds} {
			if text, err = c.explore(ctx, program, dir, seeds); err != nil {
				return err
			}
			if err := json.Unmarshal(text, &found); err != nil {
				return err
			}
			if len(found.Findings) > 0 || found.TroubledSeeds == found.Seeds {
				break
			}
		}
		return errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(kept, text, 0o644))
	})
	return found, err
}

// errHung is a search that neither ended nor found anything.
var errHung = errors.New("explore did not end")

func (c *campaign) explore(ctx context.Context, program, dir string, seeds int) (result []byte, err error) {
	limited, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	command := exec.CommandContext(limited, program, "explore", "--from", fmt.Sprint(c.from), "--seeds", fmt.Sprint(seeds),
		"--fail-fast", "--no-shrink", "--json", "--out", dir)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	result, err = command.Output()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, errHung
	case !json.Valid(result):
		return nil, fmt.Errorf("explore: %w: %.2000s", err, &stderr)
	}
	return result, nil // The exit status only repeats the result.
}

// withProgram builds brokerlab, with a mutant or with none.
func withProgram(ctx context.Context, m *mutant, use func(program string) error) error {
	dir, err := os.MkdirTemp("", "mutant-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program, overlay, replaced := filepath.Join(dir, "brokerlab"), filepath.Join(dir, "overlay.json"), map[string]string{}
	if m != nil {
		file, source, err := m.apply(os.DirFS("."))
		if err != nil {
			return err
		}
		replaced[file] = filepath.Join(dir, "mutated.go")
		if err := os.WriteFile(replaced[file], []byte(source), 0o644); err != nil {
			return err
		}
	}
	text, _ := json.Marshal(struct{ Replace map[string]string }{replaced}) // Strings always encode.
	if err := os.WriteFile(overlay, text, 0o644); err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-overlay", overlay, "-buildvcs=false", "-ldflags=-s", "-o", program, "./cmd/brokerlab")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return use(program)
}
