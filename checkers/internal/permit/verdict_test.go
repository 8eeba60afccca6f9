package permit_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

func (s *story) expect(kinds ...string) *story { s.Header.Expect = kinds; return s }
func (s *story) allow(kinds ...string) *story  { s.Header.Allow = kinds; return s }

func (s *story) neverFired() *story {
	return s.fault("kill").with(func(e *history.Entry) { e.Fault.Phase = history.NeverFired })
}

func TestVerdict(t *testing.T) {
	clean := func() *story { return newStory().write(0, "a").final(0, "a") }
	lossy := func() *story { return acksOne().write(0, "a").elect(2, isr, 0).final(0, "") }
	buggy := func() *story { return newStory().write(0, "a").final(0, "") }
	for name, test := range map[string]struct {
		story  *story
		want   checkers.Verdict
		reason string
	}{
		"nothing wrong":           {clean().allow("duplicate"), checkers.Pass, ""},
		"expected and permitted":  {lossy().expect("lost-write"), checkers.Pass, ""},
		"allowed and permitted":   {lossy().allow("lost-write"), checkers.Pass, ""},
		"a note":                  {deposed().latest(1).final(0, "a b"), checkers.Pass, ""},
		"permitted, not allowed":  {lossy(), checkers.Fail, "neither expects nor allows"},
		"expected, not permitted": {buggy().expect("lost-write"), checkers.Fail, "Nothing in this run permits lost-write"},
		"expected and absent":     {clean().expect("lost-write"), checkers.Fail, "did not appear"},
		"a fault never fired":     {clean().neverFired().expect("lost-write"), checkers.Unknown, "never fired"},
		"a bug all the same":      {buggy().neverFired(), checkers.Fail, "never fired"},
		"no final read":           {newStory().write(0, "a"), checkers.Unknown, "orders/0 has no final read"},
		"no log left to read":     {newStory().write(0, "a").halts(1).decide(event.NoLeader, "", 1).stall("lab").expect("stuck"), checkers.Pass, ""},
		"no operations":           {newStory(), checkers.Unknown, "no operation"},
		"one id for two records":  {newStory().write(0, "a a").final(0, "a a"), checkers.Unknown, `record "a"`},
		"a completion too many":   {clean().ack(0, "a"), checkers.Unknown, "has no invoke"},
	} {
		t.Run(name, func(t *testing.T) {
			result := test.story.check(t)
			if result.Verdict != test.want || !strings.Contains(strings.Join(result.Reasons, " "), test.reason) {
				t.Errorf("got %s %q, want %s with %q", result.Verdict, result.Reasons, test.want, test.reason)
			}
		})
	}
}

func TestTheResultCountsTheWorkloadAlone(t *testing.T) {
	s := newStory().write(0, "a").wait(2*time.Second).write(1, "b").send("c d e").fail("c").giveUp("d").
		wait(time.Minute).sendBy("lab", "sentinel").ack(2, "sentinel").poll(0, "a b sentinel").final(0, "a b sentinel")
	result := s.check(t)
	if want := (checkers.Records{Sent: 5, Acked: 2, Failed: 1, Unknown: 2, Consumed: 2}); result.Records != want || result.Outcome.FailedSends != 3 {
		t.Errorf("got %+v and %+v", result.Records, result.Outcome)
	}
}

func TestAnAnomalySaysWhereWhenAndWhy(t *testing.T) {
	a := acksOne().write(0, "a b c").elect(2, isr, 1).final(0, "a").check(t).Anomalies[0]
	want := "2 acknowledged records are missing from the final log: orders/0, offsets 1 to 2, from 0.006 s to 0.008 s. " +
		"For example, record b was acknowledged to shop by broker 1 at 0.006 s for offset 1 of orders/0, where the final " +
		"log holds nothing. Kafka allows this: broker 1 answered without waiting for its followers, and at 0.010 s " +
		"broker 2 began epoch 1 without the record, at offset 1."
	if a.Explanation != want {
		t.Errorf("got %q", a.Explanation)
	}
	evidence := []checkers.Evidence{{TopicPartition: orders, Count: 2, FirstOffset: 1, LastOffset: 2, From: 6 * time.Millisecond, To: 8 * time.Millisecond}}
	if !reflect.DeepEqual(a.Evidence, evidence) {
		t.Errorf("got %+v", a.Evidence)
	}
}

// BenchmarkCheck checks one partition in which each record is its own batch, and is polled once.
func BenchmarkCheck(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		words := manyWords(count)
		s := newStory().write(0, words).poll(0, words).final(0, words)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			h := s.history()
			for b.Loop() {
				if result := checkers.Check(h); result.Verdict != checkers.Pass {
					b.Fatal(result.Reasons)
				}
			}
		})
	}
}
