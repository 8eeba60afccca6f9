package bench

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestContendersTakeTurnsToGoFirst(t *testing.T) {
	order := ""
	rounds, err := alternate(t.Context(), 3, []string{"a", "b"}, func(name string) (int, error) {
		order += name
		return len(order), nil
	})
	if err != nil || order != "abbaab" || !reflect.DeepEqual(rounds, [][]int{{1, 4, 5}, {2, 3, 6}}) {
		t.Fatalf("ran %s, and got %v, %v", order, rounds, err)
	}
}

func TestAFigureIsTheMedianAndTheRange(t *testing.T) {
	if odd, even := figure("", "", 9, 1, 2), figure("", "", 9, 1, 2, 4); odd.Median != 2 || even.Median != 3 || even.Min != 1 || even.Max != 9 {
		t.Fatalf("got %+v and %+v", odd, even)
	}
}

func TestARatioIsOfTheMediansAndRangesOverTheRounds(t *testing.T) {
	got := atMost("", "", ratio(figure("", "ms", 1, 6, 8), figure("", "ms", 4, 2, 16)), 1)
	if want := (Target{Measured: 1.5, Min: 0.25, Max: 3, Bound: 1}); got != want {
		t.Fatalf("got %+v", got)
	}
}

func TestThroughputCountsOnlyWhatWasConsumedAndBoundsFollowTheReplicas(t *testing.T) {
	rounds := [][]loadRound{
		{{produced: 200, consumed: 120, elapsed: time.Second, brokerCPU: 120 * time.Millisecond, peakRSS: 11}},
		{{produced: 100, consumed: 100, elapsed: time.Second, brokerCPU: 100 * time.Millisecond, peakRSS: 100}},
	}
	for replicas, want := range map[int][]bool{1: {true, true, false}, 3: {false, false, false}} {
		for i, target := range throughputTargets(replicas, rounds) {
			if target.Met != want[i] || target.Measured != []float64{1.2, 0.6, 0.11}[i] {
				t.Errorf("got %+v", target)
			}
		}
	}
}

func TestAFailedSuiteDoesNotLoseTheOthers(t *testing.T) {
	whole := suiteTable
	t.Cleanup(func() { suiteTable = whole })
	ending := func(err error) suiteFunc {
		return func(context.Context, *session) (Suite, []Target, error) { return Suite{Cases: []Case{{}}}, nil, err }
	}
	broken := errors.New("broken")
	suiteTable = []suiteEntry{{name: "first", run: ending(broken)}, {name: "second", run: ending(nil)}}
	result, err := Run(t.Context(), Options{Binary: "unused"})
	if !errors.Is(err, broken) || len(result.Suites) != 2 || strings.Join(result.Failures, "") != "suite first: broken" {
		t.Fatalf("got %+v, %v", result, err)
	}
}

func TestNoTargetIsJudgedAgainstAColdKafka(t *testing.T) {
	for warmUp, want := range map[time.Duration][2]bool{0: {true, true}, time.Second: {false, false}, time.Minute: {true, false}} {
		s := session{Options: Options{KafkaHome: "kafka", WarmUp: warmUp}}
		if got := [2]bool{s.hasWarmKafka(1), s.hasWarmKafka(3)}; got != want {
			t.Errorf("after %v: got %v", warmUp, got)
		}
	}
}

func TestNoTargetIsJudgedOnAShortWindow(t *testing.T) {
	for window, want := range map[time.Duration]bool{0: true, 19 * time.Second: false, 20 * time.Second: true} {
		s := session{Options: Options{KafkaHome: "kafka", Window: window}}
		if got := s.judges(baselineLoad(3)); got != want {
			t.Errorf("with a window of %v: got %v", window, got)
		}
	}
}
