package fidelity

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios"
)

// scenarioFile is written last in a real run's folder. So it says both that the run is whole, and what was played.
const scenarioFile = "scenario.yaml"

func (c *comparer) markSaved(j job) error {
	text, err := scenarios.Marshal(c.planned[j.scenario])
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.folderOf(j), scenarioFile), text, 0o644)
}

// saved judges again what an earlier comparison played for a job. A run that is not taken up loses its mark, so that no
// later comparison mixes it with this one's.
func (c *comparer) saved(j job) (outcome scenarios.Outcome, found bool, err error) {
	mark := filepath.Join(c.folderOf(j), scenarioFile)
	played, err := os.ReadFile(mark)
	if errors.Is(err, fs.ErrNotExist) || c.Dir == "" {
		return outcome, false, nil
	}
	wanted, unwritable := scenarios.Marshal(c.planned[j.scenario])
	if err = errors.Join(err, unwritable); err != nil {
		return outcome, false, err
	}
	if !c.Resume || !bytes.Equal(played, wanted) {
		return outcome, false, os.Remove(mark)
	}
	file, err := os.Open(filepath.Join(c.folderOf(j), "history.jsonl"))
	if err != nil {
		return outcome, false, err
	}
	defer file.Close()
	if outcome.History, err = history.Read(file); err != nil {
		return outcome, false, fmt.Errorf("%s: %w", file.Name(), err)
	}
	outcome.Result = checkers.Check(outcome.History)
	return outcome, true, nil
}
