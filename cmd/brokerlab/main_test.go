package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// asProgram, in the environment, makes the test binary act as brokerlab.
const asProgram = "BROKERLAB_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	_ = os.Unsetenv(tokenVariable) // The developer's own would lock the tests' servers.
	os.Exit(m.Run())
}

// brokerlab is the program in a process of its own.
func brokerlab(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	command := exec.Command(self, args...)
	command.Env = append(os.Environ(), asProgram+"=1")
	return command
}

// exits runs the program in this process, and fails the test unless it ends with that status.
func exits(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if got := execute(t.Context(), args, &out, &errs); got != status {
		t.Fatalf("%q exited %d, want %d\n%s%s", args, got, status, &out, &errs)
	}
	return out.String(), errs.String()
}
