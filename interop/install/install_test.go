package install

import (
	"crypto/sha256"
	"debug/macho"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

const (
	module = "github.com/brokerlab/brokerlab"
	// checkout is the root module's folder.
	checkout = "../.."
	// tag names the snapshot. It never changes, so that Go's build cache serves the next run.
	tag = "v0.0.1-snapshot"
)

func TestGoInstallFromGit(t *testing.T) {
	repository, binaries := snapshot(t), t.TempDir()
	harness.RunToolchain(t, checkout, nil, "go", "mod", "download")
	downloads := filepath.Join(harness.RunToolchain(t, checkout, nil, "go", "env", "GOMODCACHE"), "cache", "download")

	harness.RunToolchain(t, t.TempDir(), []string{
		"GOBIN=" + binaries,
		// The module comes from the snapshot, and git may reach nothing but files.
		"GOPRIVATE=" + module, "GONOPROXY=" + module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		// A module cache of its own keeps the snapshot out of the user's, which serves the dependencies that it has verified.
		"GOMODCACHE=" + t.TempDir(), "GOPROXY=file://" + downloads, "GOSUMDB=off",
		// As in make dist, so that the two share compiled dependencies.
		"CGO_ENABLED=0",
	}, "go", "install", "-trimpath", "-modcacherw", module+"/cmd/brokerlab@"+tag)

	binary := filepath.Join(binaries, "brokerlab")
	if version := harness.RunToolchain(t, binaries, nil, binary, "--version"); !strings.HasPrefix(version, "brokerlab version "+tag+" ") {
		t.Errorf("--version prints %q, which does not name %s", version, tag)
	}
	runsAScenarioAnywhere(t, binary)
}

func TestDist(t *testing.T) {
	dist := t.TempDir()
	here, mac := runtime.GOOS+"/"+runtime.GOARCH, "darwin/arm64"
	harness.RunToolchain(t, checkout, nil, "make", "dist", "DIST_DIR="+dist, "PLATFORMS="+here+" "+mac)

	t.Run("this machine", func(t *testing.T) {
		folder := unpack(t, dist, here)
		for _, page := range []string{"README.md", "docs/reference/scenarios.md"} {
			if !strings.HasPrefix(read(t, folder, page), "# ") {
				t.Errorf("%s is not a page of the manual", page)
			}
		}
		binary := filepath.Join(folder, "brokerlab")
		if version := harness.RunToolchain(t, folder, nil, binary, "--version"); !strings.HasPrefix(version, "brokerlab version v") {
			t.Errorf("--version prints %q, which names no version", version)
		}
		runsAScenarioAnywhere(t, binary)
	})

	t.Run("the wheel", func(t *testing.T) {
		project := t.TempDir()
		servetest.Must(t, os.WriteFile(filepath.Join(project, "test_failover.py"), []byte(read(t, "testdata", "test_failover.py")), 0o644))
		harness.RunToolchain(t, project, nil, "python3", "-m", "venv", "venv")
		pip := filepath.Join(project, "venv", "bin", "pip")
		harness.RunToolchain(t, project, nil, pip, "install", "--no-index", "--find-links", dist, "brokerlab")
		harness.RunToolchain(t, project, nil, pip, "install", "pytest==9.2.0")
		if said := harness.RunToolchain(t, project, nil, filepath.Join(project, "venv", "bin", "pytest"), "-W", "error"); !strings.Contains(said, " 2 passed") {
			t.Error(said)
		}
		runsAScenarioAnywhere(t, filepath.Join(project, "venv", "bin", "brokerlab"))
	})

	t.Run("the jar", func(t *testing.T) {
		project := t.TempDir()
		servetest.Must(t, os.CopyFS(project, os.DirFS(filepath.Join("testdata", "maven"))))
		jar := filepath.Join(dist, "brokerlab-0.1.0-"+runtime.GOOS+"-"+runtime.GOARCH+".jar")
		if said := harness.RunToolchain(t, project, nil, "mvn", "--batch-mode", "test", "-Dbrokerlab.jar="+jar); !strings.Contains(said, "Tests run: 2, Failures: 0, Errors: 0") {
			t.Error(said)
		}
	})

	t.Run("macOS", func(t *testing.T) {
		binary, err := macho.Open(filepath.Join(unpack(t, dist, mac), "brokerlab"))
		servetest.Must(t, err)
		defer binary.Close()
		if binary.Type != macho.TypeExec || binary.Cpu != macho.CpuArm64 {
			t.Errorf("the binary is a Mach-O %v for %v, want an executable for arm64", binary.Type, binary.Cpu)
		}
	})
}

// snapshot commits the checkout's files as they are now to a new repository, and returns its folder. Unlike a clone,
// it holds changes that are not committed, and does not care how much history the checkout has.
func snapshot(t *testing.T) string {
	t.Helper()
	repository := t.TempDir()
	withoutUserConfig := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	harness.RunToolchain(t, repository, withoutUserConfig, "git", "init", "--bare")
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--message=Snapshot"}, {"tag", tag}} {
		options := []string{"--git-dir=" + repository, "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@example.com"}
		harness.RunToolchain(t, checkout, withoutUserConfig, "git", append(options, args...)...)
	}
	return repository
}

// unpack holds a platform's archive to its checksum, and returns the folder that comes out of it.
func unpack(t *testing.T, dist, platform string) string {
	t.Helper()
	name := "brokerlab-" + strings.ReplaceAll(platform, "/", "-")
	archive := name + ".tar.gz"
	line := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, dist, archive))), archive)
	if sums := read(t, dist, "SHA256SUMS"); !strings.Contains(sums, line) {
		t.Errorf("SHA256SUMS lacks %q:\n%s", line, sums)
	}
	into := t.TempDir()
	harness.RunToolchain(t, into, nil, "tar", "-xzf", filepath.Join(dist, archive))
	return filepath.Join(into, name)
}

func runsAScenarioAnywhere(t *testing.T, binary string) {
	t.Helper()
	empty := t.TempDir()
	harness.RunToolchain(t, empty, nil, binary, "run", "acks-one")

	out := filepath.Join(empty, "out", "acks-one-1")
	var result struct{ Scenario, Verdict string }
	servetest.Must(t, json.Unmarshal([]byte(read(t, out, "result.json")), &result))
	if result.Scenario != "acks-one" || result.Verdict != "pass" {
		t.Errorf("the result is %+v, want a pass of acks-one", result)
	}
	if !strings.Contains(read(t, out, "report.html"), "lost-write") {
		t.Error("the report does not tell of the lost writes")
	}
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	servetest.Must(t, err)
	return string(content)
}
