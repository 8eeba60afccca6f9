package quorum

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
)

func notController(resp kmsg.Response) bool {
	return resp.(*kmsg.BrokerHeartbeatResponse).ErrorCode == kerr.NotController.Code
}

func TestABrokerFindsTheNextControllerWellWithinItsSession(t *testing.T) {
	faults := map[string]func(*lab, int32){
		"killed":                  (*lab).kill,
		"without power":           (*lab).powerLoss,
		"paused":                  func(l *lab, id int32) { l.machine(id).Pause() },
		"cut off from everyone":   func(l *lab, id int32) { l.isolate(id, "broker") },
		"cut off from its voters": func(l *lab, id int32) { l.isolate(id) },
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 20, func(t *testing.T, seed uint64) {
				l := newLab(t, seed, 3, 0)
				answeredBy := int32(-1)
				replica := l.broker("broker", func(h host.Host) {
					link := NewLink(h, l.linkConfig())
					host.Every(h, 2*time.Second, func() {
						link.Do(&kmsg.BrokerHeartbeatRequest{}, 4500*time.Millisecond, notController, func(resp kmsg.Response, err error) {
							if err == nil {
								answeredBy = resp.(*kmsg.BrokerHeartbeatResponse).ThrottleMillis
							}
						})
					})
				})
				l.RunFor(3*time.Second + time.Duration(seed)*100*time.Millisecond)
				old := l.active()
				fault(l, old.id)
				next := l.activeBesides(old, 6*time.Second)
				l.propose(next)
				l.within(4500*time.Millisecond, "the broker reaches the new controller and has its entry", func() bool {
					return answeredBy == next.id && len(replica.lines) == 1
				})
			})
		})
	}
}

func TestALinkAnswersInOrderAndEachRequestKeepsItsOwnTimeout(t *testing.T) {
	l := newLab(t, 1, 1, 0)
	l.kill(0)
	var transcript []string
	l.broker("broker", func(h host.Host) {
		link := NewLink(h, l.linkConfig())
		ask := func(name string, timeout time.Duration) {
			link.Do(&kmsg.BrokerHeartbeatRequest{}, timeout, notController, func(_ kmsg.Response, err error) {
				if errors.Is(err, ErrNoController) {
					name += " gave up at " + l.Now().Round(100*time.Millisecond).String()
				}
				transcript = append(transcript, name)
			})
		}
		ask("first", time.Minute)
		ask("hasty", time.Second)
		ask("last", time.Minute)
	})
	l.RunFor(5 * time.Second)
	l.start(0)
	l.RunFor(time.Second)
	if want := []string{"hasty gave up at 1s", "first", "last"}; !slices.Equal(transcript, want) {
		t.Errorf("got %q, want %q", transcript, want)
	}
}

func TestAWaitingBrokerHearsOfACommitAtOnce(t *testing.T) {
	l := newLab(t, 1, 3, 0)
	broker := l.broker("broker", nil)
	l.RunFor(5300 * time.Millisecond)
	l.commit(1)
	l.converge(5*time.Millisecond, broker)
}
