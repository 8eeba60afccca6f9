package scenarios

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/jsonerr"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/scenarios/internal/campaign"
)

// A search leaves a record in its folder, which says what was searched and what was found.
const (
	// ExploreRecord holds a SavedExploration.
	ExploreRecord = "explore.json"
	// TestRecord holds a TestResult.
	TestRecord = "test.json"

	unfinishedFile = "unfinished.txt"
)

// MarkUnfinished keeps ReadShards from taking what a folder holds until finish is called. A search that fails or is killed
// in a folder that was used before would otherwise pass for the earlier one.
func MarkUnfinished(dir string) (finish func() error, err error) {
	err = scratch.Replace(dir, scratch.File{Name: unfinishedFile, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, "A search began in this folder and has not finished. Other files here may be those of an earlier one.\n")
		return err
	}})
	return func() error {
		// Another search that shares the folder may have finished first.
		if err := os.Remove(filepath.Join(dir, unfinishedFile)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}, err
}

// digest leaves out what does not change a run, so a scenario's file may have another name on each machine.
func digest(s Scenario) (string, error) {
	s.Name, s.Description = "", ""
	text, err := Marshal(&s)
	return fmt.Sprintf("%.8x", sha256.Sum256(text)), err
}

// record is a shard's folder as it was read. The Shard has every scenario that the record names.
type record struct {
	campaign.Shard
	// One of explored and tested is set.
	explored *SavedExploration
	tested   *TestResult
}

// inFolder gives read the files of a folder. No name or link leads out of it.
func inFolder(dir string, read func(fs.FS) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("cannot read a shard's folder: %w", err)
	}
	defer root.Close()
	if err := read(root.FS()); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

func (r *record) read(folder fs.FS) error {
	has := func(name string) bool {
		_, err := fs.Stat(folder, name)
		return !errors.Is(err, fs.ErrNotExist)
	}
	switch {
	case has(unfinishedFile):
		return fmt.Errorf("its search failed, was killed or is still running, as %s says; run that shard again", unfinishedFile)
	case has(ExploreRecord) && has(TestRecord):
		return fmt.Errorf("it holds both %s and %s; remove the one that an earlier search left", ExploreRecord, TestRecord)
	case has(ExploreRecord):
		return r.readExploration(folder)
	case has(TestRecord):
		return r.readTest(folder)
	}
	return fmt.Errorf("it holds neither %s nor %s; give the --out folder of each shard", ExploreRecord, TestRecord)
}

func (r *record) readExploration(folder fs.FS) (err error) {
	if r.explored, err = decodeRecord[SavedExploration](folder, ExploreRecord, ExploreVersion); err != nil {
		return err
	}
	r.Report = r.explored.Exploration
	for _, f := range r.explored.Findings {
		// The folder may have been moved, and so only the last part of the path counts.
		if f.Scenario, err = readScenario(folder, filepath.Base(f.File)); err != nil {
			return err
		}
		r.Findings = append(r.Findings, f.Finding)
	}
	for _, t := range r.explored.Troubles {
		r.Troubles = append(r.Troubles, t.Trouble)
	}
	return r.readTroubles(folder)
}

func (r *record) readTest(folder fs.FS) (err error) {
	if r.tested, err = decodeRecord[TestResult](folder, TestRecord, TestVersion); err != nil {
		return err
	}
	r.Report, r.CalmOnly = r.tested.Exploration, r.tested.CalmVerdict != checkers.Pass
	for _, f := range r.tested.Findings {
		if f.Scenario, err = readScenario(folder, f.Name+".yaml"); err != nil {
			return err
		}
		r.Findings = append(r.Findings, f.Finding)
	}
	if r.tested.Verdict != r.Verdict() || r.tested.CalmVerdict == "" {
		return fmt.Errorf("%s is damaged: its verdict does not fit what it found", TestRecord)
	}
	return r.readTroubles(folder)
}

func (r *record) readTroubles(folder fs.FS) (err error) {
	for i, t := range r.Troubles {
		if r.Troubles[i].Scenario, err = readScenario(folder, t.Name()+".yaml"); err != nil {
			return err
		}
	}
	return nil
}

// decodeRecord looks at the version first, since a later format may not decode at all.
func decodeRecord[Record SavedExploration | TestResult](folder fs.FS, name string, version int) (*Record, error) {
	text, err := fs.ReadFile(folder, name)
	if err != nil {
		return nil, err
	}
	damaged := func(err error) error {
		problem, _ := jsonerr.Explain(text, err)
		return fmt.Errorf("%s is damaged: %s", name, problem)
	}
	var head struct {
		Version          int
		Search, Findings json.RawMessage
	}
	switch err := json.Unmarshal(text, &head); {
	case err != nil:
		return nil, damaged(err)
	case head.Version > version:
		return nil, fmt.Errorf("%s has version %d of the format, and this brokerlab reads version %d; merge with the brokerlab that wrote it", name, head.Version, version)
	case head.Version != version || head.Search == nil || head.Findings == nil:
		return nil, fmt.Errorf("%s does not say what was searched and found, so it is damaged or from an older brokerlab; run that shard again", name)
	}
	decoded := new(Record)
	if err := json.Unmarshal(text, decoded); err != nil {
		return nil, damaged(err)
	}
	return decoded, nil
}

// readScenario refuses a name that would be unsafe to write under, as a file or, without .yaml, as a folder.
func readScenario(folder fs.FS, name string) (Scenario, error) {
	if stem, isYAML := strings.CutSuffix(name, ".yaml"); !isYAML || stem == "" || notInFileNames.MatchString(stem) {
		return Scenario{}, fmt.Errorf("its record names %.100q, which is not a scenario in that folder", name)
	}
	text, err := fs.ReadFile(folder, name)
	if err != nil {
		return Scenario{}, fmt.Errorf("cannot read a scenario that its record names: %w", err)
	}
	s, err := Parse(name, text)
	if err != nil {
		return Scenario{}, err
	}
	return *s, nil
}
