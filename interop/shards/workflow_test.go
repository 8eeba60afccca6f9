package shards

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rhysd/actionlint"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

const workflowFile = "github-actions.yml"

func lint(t *testing.T, workflow string) []*actionlint.Error {
	t.Helper()
	linter, err := actionlint.NewLinter(io.Discard, &actionlint.LinterOptions{Shellcheck: "shellcheck"}) // It is left out if it is not installed.
	servetest.Must(t, err)
	problems, err := linter.Lint(workflowFile, []byte(workflow), nil)
	servetest.Must(t, err)
	return problems
}

func TestActionlintTakesTheWorkflowAndRefusesMistakes(t *testing.T) {
	workflow := shipped(t, workflowFile)
	if problems := lint(t, workflow); len(problems) > 0 {
		t.Errorf("actionlint says %v", problems)
	}
	for right, wrong := range map[string]string{
		"needs: shard": "needs: shards", "matrix.shard": "matrix.index", "pattern:": "patterns:", "fail-fast:": "failfast:",
		"checkout@v5\n": "checkout@v5\n        with: {deep: 1}\n", "overwrite:": "overwrites:", "go-version-file:": "go-file:",
	} {
		if len(lint(t, spoiled(t, workflow, right, wrong))) == 0 {
			t.Errorf("%s is taken for %s", wrong, right)
		}
	}
}

// runner plays the jobs of a workflow, with folders in place of its machines and of its store of artifacts.
type runner struct {
	*testing.T
	artifacts string
	env       []string
}

// goesOn is whether a job or a step runs, given its condition and whether an earlier one has failed.
func goesOn(condition *actionlint.String, failed bool) bool {
	return !failed || condition != nil && condition.Value == "${{ !cancelled() }}"
}

func variables(env *actionlint.Env, expressions *strings.Replacer) (all []string) {
	if env != nil {
		for _, variable := range env.Vars {
			all = append(all, variable.Name.Value+"="+expressions.Replace(variable.Value.Value))
		}
	}
	return all
}

// play returns how the last command of a job ended. Its brokerlab is the one that the harness built.
func (r runner) play(job *actionlint.Job, expressions *strings.Replacer) (last ended) {
	workspace := r.TempDir()
	for _, step := range job.Steps {
		if !goesOn(step.If, last.status != 0) || isInstall(step) {
			continue
		}
		switch exec := step.Exec.(type) {
		case *actionlint.ExecRun:
			last = runIn(r.T, workspace, slices.Concat(r.env, variables(job.Env, expressions)), "bash", "-e", "-c", exec.Run.Value)
		case *actionlint.ExecAction:
			input := func(name string) string { return expressions.Replace(exec.Inputs[name].Value.Value) }
			switch action, _, _ := strings.Cut(exec.Uses.Value, "@"); action {
			case "actions/upload-artifact":
				servetest.Must(r, os.CopyFS(filepath.Join(r.artifacts, input("name")), os.DirFS(filepath.Join(workspace, input("path")))))
			case "actions/download-artifact":
				artifacts, err := filepath.Glob(filepath.Join(r.artifacts, input("pattern")))
				servetest.Must(r, err)
				for _, artifact := range artifacts {
					servetest.Must(r, os.CopyFS(filepath.Join(workspace, input("path"), filepath.Base(artifact)), os.DirFS(artifact)))
				}
			}
		}
	}
	return last
}

func isInstall(step *actionlint.Step) bool {
	return step.Name != nil && step.Name.Value == "Install brokerlab"
}

func parseWorkflow(t *testing.T) *actionlint.Workflow {
	workflow, problems := actionlint.Parse([]byte(shipped(t, workflowFile)))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return workflow
}

func TestEachJobOfTheWorkflowInstallsBrokerlab(t *testing.T) {
	bin := t.TempDir()
	for _, job := range parseWorkflow(t).Jobs {
		install := job.Steps[slices.IndexFunc(job.Steps, isInstall)].Exec.(*actionlint.ExecRun)
		harness.RunToolchain(t, checkout, []string{"GOBIN=" + bin}, "bash", "-e", "-c", install.Run.Value)
		if said := harness.Run(t, "", filepath.Join(bin, "brokerlab"), "--version"); !strings.Contains(said, "brokerlab") {
			t.Errorf("%s installed what says %q", job.ID.Value, said)
		}
	}
}

func TestTheWorkflowRunsACampaign(t *testing.T) {
	workflow := parseWorkflow(t)
	shard, merge, env := workflow.Jobs["shard"], workflow.Jobs["merge"], variables(workflow.Env, strings.NewReplacer())
	if failFast := shard.Strategy.FailFast; failFast == nil || failFast.Value {
		t.Fatal("a finding would cancel the other shards")
	}
	for name, c := range smallCampaigns(t) {
		t.Run(name, func(t *testing.T) {
			r, indexes, failed := runner{t, t.TempDir(), c.over(env)}, shard.Strategy.Matrix.Rows["shard"].Values, false
			for _, index := range indexes {
				expressions := strings.NewReplacer("${{ matrix.shard }}", index.(*actionlint.RawYAMLString).Value, "${{ strategy.job-total }}", fmt.Sprint(len(indexes)))
				failed = r.play(shard, expressions).status != 0 || failed
			}
			if !goesOn(merge.If, failed) {
				t.Fatal("the merge would be skipped")
			}
			c.wantMerged(t, r.play(merge, strings.NewReplacer()), env, "out/merged")
			if record := readFile(t, r.artifacts, "campaign", "explore.json"); !strings.Contains(record, `"seeds": `+c.seeds) {
				t.Errorf("the campaign's artifact holds %s", record)
			}
		})
	}
}
