package external

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// echoing is a server whose every command prints its own name, and a function that lists those that have run.
func echoing(t *testing.T) (s *server, ran func() string) {
	b := &broker{BrokerDetail: kadm.BrokerDetail{NodeID: 7}, commands: Commands{}, logDir: t.TempDir()}
	for _, name := range commandNames() {
		b.commands[name] = "echo " + name
	}
	return newServer(t.Context(), func(err error) { t.Error(err) }, b), func() string {
		log, _ := os.ReadFile(filepath.Join(b.logDir, "broker-7.log"))
		isHeading := func(line string) bool { return line == "" || strings.HasPrefix(line, "==") }
		return strings.Join(slices.DeleteFunc(strings.Split(string(log), "\n"), isHeading), " ")
	}
}

func TestEachCommandIsUndoneOnce(t *testing.T) {
	for want, faults := range map[string]func(*server){
		"":                            func(*server) {},
		"kill start":                  func(s *server) { s.Kill(); s.Kill(); s.Pause() },
		"pause kill start":            func(s *server) { s.Pause(); s.Kill(); s.Resume() },
		"pause undo-pause stop start": func(s *server) { s.Pause(); s.Stop() },
		"wipe start":                  func(s *server) { s.Do("wipe", 0); s.Kill(); s.Start(nil) },
		"isolate corrupt undo-isolate": func(s *server) {
			undoFirst := s.Do("isolate", 0)
			s.Do("isolate", 0)
			undoFirst()
			s.Do("corrupt", 0)
		},
	} {
		s, ran := echoing(t)
		s.Start(func(error) {})
		faults(s)
		if wantError(t, s.restore(), ""); ran() != want {
			t.Errorf("ran %q, want %q", ran(), want)
		}
	}
}

func TestAHostsNameStaysText(t *testing.T) {
	s, ran := echoing(t)
	s.broker.Host, s.broker.Port = "$(echo spliced)", 9092
	s.broker.commands["delay"] = `echo $BROKERLAB_NODE $BROKERLAB_ID $BROKERLAB_HOST:$BROKERLAB_PORT $BROKERLAB_BY_MS`
	s.Do("delay", time.Second)
	if wantError(t, s.restore(), ""); ran() != "broker-7 7 $(echo spliced):9092 1000 undo-delay" {
		t.Errorf("ran %q", ran())
	}
}

func TestAFailedUndoIsNamedAndSparesNoOther(t *testing.T) {
	s, ran := echoing(t)
	s.broker.commands["start"] = "echo no such unit; exit 5"
	s.Do("isolate", 0)
	s.Kill()
	wantError(t, s.restore(), "kill may still be in force on broker-7: the start command failed on broker-7: exit status 5; it printed:\nno such unit")
	if !strings.HasSuffix(ran(), "undo-isolate") {
		t.Errorf("ran %q", ran())
	}
}
