package quorum

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
)

// stoppedVoter is a sole voter that committed three entries and was killed, with its file before and after the third.
func stoppedVoter(t *testing.T) (l *lab, before, after []byte) {
	l = newLab(t, 1, 1, 0)
	l.commit(2)
	before = valueOf(host.ReadFile(l.machine(0).Disk(), testWAL))
	l.commit(1)
	l.kill(0)
	return l, before, valueOf(host.ReadFile(l.machine(0).Disk(), testWAL))
}

func TestATornLastFrameIsDroppedWhereverItTears(t *testing.T) {
	_, before, after := stoppedVoter(t)
	for length := len(before); length < len(after); length++ {
		for _, padding := range []int{0, 100} {
			l, _, _ := stoppedVoter(t)
			must(host.ReplaceFile(l.machine(0).Disk(), testWAL, append(after[:length:length], make([]byte, padding)...)))
			l.committed = l.committed[:2]
			for range 2 {
				l.start(0)
				l.commit(1)
				l.kill(0)
			}
			if l.committed[2].Text != "entry 4" {
				t.Fatalf("torn at %d: %v", length, l.committed)
			}
		}
	}
}

func TestDamageBeforeTheLastFrameIsNeverTakenForATear(t *testing.T) {
	_, before, after := stoppedVoter(t)
	for offset := range before {
		damaged := bytes.Clone(after)
		damaged[offset] ^= 0x10
		if _, err := decodeWAL(damaged); err == nil {
			t.Errorf("damage at byte %d went unnoticed", offset)
		}
	}
}

func TestAVoterHaltsOnALogThatItCannotTrust(t *testing.T) {
	for want, offset := range map[string]int{
		"not a brokerlab metadata log": 0,
		"has format version":           len(walMagic),
		"damaged at byte 17":           len(walMagic) + 20,
	} {
		l, _, _ := stoppedVoter(t)
		must(l.machine(0).FlipByte(testWAL, int64(offset)))
		if err := l.restartUntilExit(0); !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), testWAL) {
			t.Errorf("got %q, want %q and the file's name", err, want)
		}
	}
}

func TestAVoterRefusesAnotherNodesLog(t *testing.T) {
	_, _, other := stoppedVoter(t)
	l := newLab(t, 1, 3, 0)
	l.commit(1)
	l.kill(2)
	must(host.ReplaceFile(l.machine(2).Disk(), testWAL, other))
	if err := l.restartUntilExit(2); !strings.Contains(err.Error(), "of node 0, and this is node 2") {
		t.Errorf("got %q", err)
	}
}

func TestAFullDiskHaltsAVoterBeforeItCommits(t *testing.T) {
	l := newLab(t, 1, 1, 0)
	var exits []error
	l.exits = &exits
	leader := l.active()
	l.machine(0).SetDiskFull(true)
	l.propose(leader)
	l.RunFor(time.Second)
	if len(exits) != 1 || !errors.Is(exits[0], host.ErrDiskFull) || len(l.committed) != 0 {
		t.Errorf("exits %v, committed %v", exits, l.committed)
	}
}

func (l *lab) restartUntilExit(id int32) error {
	var exits []error
	l.exits = &exits
	l.start(id)
	l.within(time.Second, "the voter halts", func() bool { return len(exits) > 0 })
	return exits[0]
}
