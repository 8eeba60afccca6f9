package checkers_test

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// The files in testdata/release-1 are as the first release wrote them. They must open whole in every later one.

func readReleased(t *testing.T, name string) *history.History {
	t.Helper()
	file, err := os.Open(filepath.Join("testdata/release-1", name+".jsonl.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	h, err := history.Read(text)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func outline(r checkers.Result) string {
	text := fmt.Sprint(r.Verdict, r.Records.Sent, r.Records.Acked, r.Records.Consumed)
	for _, a := range r.Anomalies {
		text += fmt.Sprintf(", %d %s by %s", a.Count, a.Kind, a.PermittedBy)
	}
	return text
}

func TestReleasedHistoriesAreJudgedAsTheirResultsSay(t *testing.T) {
	for _, name := range []string{"verbs", "acks-one", "torn-transaction", "unclean-election"} {
		stored, err := os.ReadFile(filepath.Join("testdata/release-1", name+".json"))
		var want checkers.Result
		if err = errors.Join(err, json.Unmarshal(stored, &want)); err != nil {
			t.Fatal(err)
		}
		h := readReleased(t, name)
		for _, e := range h.Lines {
			if e.Fault != nil {
				e.Fault.Text = "no judgement reads these words"
			}
		}
		if got := checkers.Check(h); outline(got) != outline(want) {
			t.Errorf("%s:\n got %s\nwant %s", name, outline(got), outline(want))
		}
	}
}

func TestAReleasedFaultGetsItsKeysFromItsText(t *testing.T) {
	var got []string
	for _, e := range readReleased(t, "verbs").Lines {
		if f := e.Fault; f != nil && f.Phase == history.Injected {
			got = append(got, fmt.Sprint(f.Verb, " ", f.By, f.OneWay, f.Count, f.To, f.Groups, " ", f.API, f.Election))
		}
	}
	slices.Sort(got)
	want := []string{
		"clock-jump -2h0m0s false 0 [] [] ", "delay 20ms false 2 [] [] Produce", "delay 5ms true 0 [] [] ",
		"drop-response 0s true 1 [] [] Produce", "elect 0s false 0 [] [] preferred", "elect 0s false 0 [] [] unclean",
		"reassign 0s false 0 [3 2 1] [] ", "rebalance 0s false 0 [] [pay] ",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNoJudgementOrCureReadsAMessage(t *testing.T) {
	const words = "no judgement reads these words"
	cures := func(h *history.History) (text string) {
		result := checkers.Check(h)
		for _, a := range result.Anomalies {
			text += fmt.Sprint(a.Cure)
		}
		return outline(result) + text
	}
	for _, name := range []string{"acks-one", "unclean-election"} {
		h := readReleased(t, name)
		want := cures(h)
		for i := range h.Lines {
			switch e := h.Lines[i].Event.(type) {
			case event.PartitionChanged:
				e.Reason = words
				h.Lines[i].Event = e
			case event.BrokerFenced:
				e.Reason = words
				h.Lines[i].Event = e
			}
			if f := h.Lines[i].Fault; f != nil {
				f.Text = words
			}
		}
		if got := cures(h); got != want || !strings.Contains(got, "would have") {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}
