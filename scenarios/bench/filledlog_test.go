package bench

import (
	"strings"
	"testing"
)

func TestALogLargerThanTheDiskIsRefused(t *testing.T) {
	err := requireRoom(t.TempDir(), 1<<60)
	if err == nil || !strings.Contains(err.Error(), "GB free: set TMPDIR") {
		t.Errorf("an exabyte gave %v", err)
	}
}
