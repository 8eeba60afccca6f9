package scenarios

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Variation is a path, as Parse takes it, and the values to try there.
type Variation struct {
	Path   string
	Values []string
}

// Setting is one value at one path.
type Setting struct {
	Path  string `json:"path"`
	Value string `json:"value"`
}

// Settings is what sets one combination apart from the others.
type Settings []Setting

// String writes PATH=VALUE for each setting.
func (s Settings) String() string { return strings.Join(s.sets(), " ") }

func (s Settings) sets() []string {
	sets := make([]string, len(s))
	for i, setting := range s {
		sets[i] = setting.Path + "=" + setting.Value
	}
	return sets
}

// Combination is a scenario, and the settings that were applied to make it.
type Combination struct {
	Settings Settings
	Scenario *Scenario
}

// Combine loads a scenario as Load does, once for each combination of the variations' values, which it applies after
// sets. The last variation changes fastest. An error names the first combination that is invalid, or a
// varied setting that can have no effect.
func Combine(pathOrName string, variations []Variation, sets ...string) ([]Combination, error) {
	return CombineAll([]string{pathOrName}, variations, sets...)
}

// ScenarioPath is the Path of the first Setting of each combination, where there are several scenarios.
const ScenarioPath = "scenario"

// CombineAll is Combine for each of some scenarios in turn. Several need no variation.
func CombineAll(pathsOrNames []string, variations []Variation, sets ...string) ([]Combination, error) {
	all := variations
	if len(pathsOrNames) != 1 {
		all = slices.Concat([]Variation{{ScenarioPath, pathsOrNames}}, variations)
	}
	if err := checkVariations(all); err != nil {
		return nil, err
	}
	var combinations []Combination
	for _, pathOrName := range pathsOrNames {
		if info, err := os.Stat(pathOrName); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
			return nil, fmt.Errorf("%s is a pipe, and a sweep reads its scenario many times; save it in a file", pathOrName)
		}
		for _, settings := range product(variations) {
			s, err := Load(pathOrName, slices.Concat(sets, settings.sets())...)
			if len(pathsOrNames) > 1 {
				settings = slices.Concat(Settings{{ScenarioPath, pathOrName}}, settings)
			}
			if err != nil {
				return nil, fmt.Errorf("with %.500s: %w", settings, err)
			}
			combinations = append(combinations, Combination{settings, s})
		}
	}
	for _, v := range variations {
		if err := checkEffect(v.Path, combinations); err != nil {
			return nil, err
		}
	}
	return combinations, nil
}

func checkVariations(variations []Variation) error {
	if len(variations) == 0 {
		return errors.New("a sweep needs something to vary, such as producers.config.acks=1,all")
	}
	combinations := 1
	for i, v := range variations {
		if combinations *= len(v.Values); combinations > MaxCombinations {
			return fmt.Errorf("a sweep may have at most %d combinations", MaxCombinations)
		}
		switch {
		case len(v.Values) == 0:
			return fmt.Errorf("%.200s has no values", v.Path)
		case len(slices.Compact(slices.Sorted(slices.Values(v.Values)))) < len(v.Values):
			return fmt.Errorf("%.200s has the same value twice", v.Path)
		case slices.ContainsFunc(variations[:i], func(earlier Variation) bool { return earlier.Path == v.Path }):
			return fmt.Errorf("%.200s is varied twice; give all its values at once", v.Path)
		}
	}
	return nil
}

func product(variations []Variation) []Settings {
	all := []Settings{nil}
	for _, v := range variations {
		var longer []Settings
		for _, settings := range all {
			for _, value := range v.Values {
				longer = append(longer, slices.Concat(settings, Settings{{v.Path, value}}))
			}
		}
		all = longer
	}
	return all
}
