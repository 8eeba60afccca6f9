package reports

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/scenarios"
)

// maxSilentLogs is as many instances as a scenario may have. A history from elsewhere may claim any number.
const maxSilentLogs = 100

// serviceLogs is NAME.log for each instance of a service: what it printed, between the faults that acted on it.
func serviceLogs(h *history.History) (files []scratch.File) {
	s := h.Header.Service
	if s == nil || !filepath.IsLocal(s.Name) || filepath.Base(s.Name) != s.Name { // A history from elsewhere may name it anything.
		return nil
	}
	var names []string
	logs := map[string]*strings.Builder{}
	add := func(name string, e history.Line, text string) {
		if family, _, _ := fault.SplitName(name); family != s.Name {
			return
		}
		if logs[name] == nil {
			names, logs[name] = append(names, name), &strings.Builder{}
		}
		fmt.Fprintf(logs[name], "%10s  %s\n", history.Seconds(e.Time), text)
	}
	// One that has nothing to say still replaces its log of an earlier run.
	for i := range min(s.Instances, maxSilentLogs) {
		name := fault.NodeName(s.Name, i+1)
		names, logs[name] = append(names, name), &strings.Builder{}
	}
	for _, e := range h.Lines {
		if line, ok := e.Event.(event.Printed); ok {
			add(e.Client, e, line.Text)
		} else if e.Event != nil {
			add(e.Client, e, "-- "+e.Event.String())
		} else if e.Fault != nil && e.Fault.Phase != history.NeverFired {
			for _, name := range e.Fault.Nodes {
				add(name, e, fmt.Sprintf("-- %s: %s", e.Fault.Phase, e.Fault.Text))
			}
		}
	}
	for _, name := range names {
		files = append(files, scratch.File{Name: name + ".log", Write: func(w io.Writer) error {
			_, err := io.WriteString(w, logs[name].String())
			return err
		}})
	}
	return files
}

// WriteTest writes test.json in dir, and a scenario for each finding and each run that could not be judged. The first
// finding's run is written there as Write does, and each other's in a folder of its name. With none, the calm run is.
func WriteTest(dir string, r scenarios.TestResult) error {
	files, shown := []scratch.File{scratch.JSON(scenarios.TestRecord, r)}, r.Calm
	var errs []error
	for i, f := range r.Findings {
		if files = append(files, scenarios.File(f.Name+".yaml", f.Scenario)); i == 0 {
			shown.History, shown.Result = f.Run.History, f.Run.Result
		} else {
			errs = append(errs, Write(filepath.Join(dir, r.RunFolder(i)), f.Run.History, f.Run.Result))
		}
	}
	for _, t := range r.Troubles {
		files = append(files, scenarios.File(t.Name()+".yaml", t.Scenario))
	}
	return errors.Join(append(errs, scratch.Replace(dir, files...), Write(dir, shown.History, shown.Result))...)
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Seconds  string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a test as JUnit XML: a case that fails for each finding, which tell words. A test that could not be
// run or judged has a case with an error, and one that passed a case of its own.
func WriteJUnit(file, service string, r scenarios.TestResult, unrun error, tell func(scenarios.TestFinding) string) error {
	suite := junitSuite{Name: "brokerlab", Failures: len(r.Findings), Seconds: fmt.Sprintf("%.3f", r.WallSeconds)}
	for _, f := range r.Findings {
		problem := &junitProblem{string(f.Anomaly.Kind), f.Anomaly.Explanation, tell(f)}
		suite.Cases = append(suite.Cases, junitCase{Class: service, Name: string(f.Anomaly.Kind) + " " + f.Anomaly.Cause, Failure: problem})
	}
	for _, t := range r.Troubles {
		unrun = errors.Join(unrun, fmt.Errorf("seed %d could not be judged: %s", t.Seed, t.Reason))
	}
	if r.Verdict == checkers.Unknown && unrun == nil {
		unrun = errors.New("the search was interrupted")
	}
	if whole := (junitCase{Class: service, Name: "survives faults"}); unrun != nil {
		message, _, _ := strings.Cut(unrun.Error(), "\n")
		whole.Error, suite.Errors = &junitProblem{Message: message, Text: unrun.Error()}, 1
		suite.Cases = append(suite.Cases, whole)
	} else if len(r.Findings) == 0 {
		suite.Cases = append(suite.Cases, whole)
	}
	suite.Tests = len(suite.Cases)
	return scratch.Replace(filepath.Dir(file), scratch.File{Name: filepath.Base(file), Write: func(w io.Writer) error {
		text, err := xml.MarshalIndent(suite, "", "  ")
		if err == nil {
			_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
		}
		return err
	}})
}
