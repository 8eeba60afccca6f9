package observe

import (
	"fmt"
	"testing"
	"time"
)

func TestThePastIsBounded(t *testing.T) {
	for busyTopics, want := range map[int]int{1: maxFrames, 1000: maxPoints / 1000} {
		var m meter
		s := &State{Time: time.Now()}
		for i := range busyTopics {
			s.Topics = append(s.Topics, Topic{Name: fmt.Sprint(i), ID: fmt.Sprint("id-", i), Partitions: []Partition{{Stale: true}}})
		}
		for range want + 10 {
			s.Time = s.Time.Add(sampleEvery)
			m.sample(s)
		}
		if got := m.throughput("0").Samples; len(got) != want || !got[want-1].Time.Equal(s.Time) || !got[0].Partial {
			t.Errorf("%d topics: %d samples, want %d", busyTopics, len(got), want)
		}
	}
}

func TestATopicDoesNotInheritThePastOfItsName(t *testing.T) {
	var m meter
	s := &State{Time: time.Now()}
	for _, id := range []string{"old", "old", "new"} {
		s.Time, s.Topics = s.Time.Add(sampleEvery), []Topic{{Name: "orders", ID: id}}
		m.pending = map[string]flow{"orders": {recordsIn: 5}}
		m.sample(s)
	}
	if got := m.throughput("orders").Samples; len(got) != 2 || got[0].RecordsIn != 0 || got[1].RecordsIn == 0 {
		t.Errorf("the samples are %+v", got)
	}
}
