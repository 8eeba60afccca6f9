package launch

import (
	"bytes"
	"fmt"
	"os/exec"
	"runtime"
	"testing"
)

func TestAMeasuredCommandIsChargedItsOwnMemoryAndNotItsParents(t *testing.T) {
	const parentBytes, largeBytes = 32 << 20, 128 << 20
	defer runtime.KeepAlive(bytes.Repeat([]byte{1}, parentBytes))
	withBuffer := func(size int) Usage {
		usage, err := Measure(exec.Command("dd", "if=/dev/zero", "of=/dev/null", "count=1", fmt.Sprint("bs=", size)))
		if err != nil {
			t.Fatal(err)
		}
		return usage
	}
	if small := withBuffer(1); small.PeakRSS >= parentBytes {
		t.Errorf("a command with a buffer of one byte took %+v", small)
	}
	if large := withBuffer(largeBytes); large.PeakRSS < largeBytes/2 || large.PeakRSS > 2*largeBytes {
		t.Errorf("a command with a buffer of %d bytes took %+v", largeBytes, large)
	}
}

func TestACommandThatFailsIsNotMeasured(t *testing.T) {
	if usage, err := Measure(exec.Command("false")); err == nil {
		t.Errorf("got %+v", usage)
	}
}
