package permit_test

import (
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
)

func TestAConsumerWithoutAGroupIsOwedItsTopic(t *testing.T) {
	reader := func(reset string) *story {
		s := newStory().consumer("auto.offset.reset="+reset).write(0, whole)
		s.Header.Clients[1].Topic = "orders"
		return s
	}
	drained := func(s *story) *story { return s.stall("audit").with(func(e *history.Entry) { e.Type = history.OK }) }
	late := func(reset, reason string) *story { return drained(reader(reset).seek(2, reason).poll(2, "c d")) }
	cases{
		"it read everything":      {drained(reader("earliest").seek(0, history.SeekStart).poll(0, whole)).final(0, whole), ""},
		"it read nothing":         {drained(reader("earliest")).final(0, whole), "4 unpermitted"},
		"it ended early":          {drained(reader("earliest").poll(0, "a b c")).final(0, whole), "1 unpermitted"},
		"it began late":           {late("earliest", history.SeekStart).final(0, whole), "2 unpermitted"},
		"the log began there":     {late("earliest", history.SeekStart).final(2, "c d"), ""},
		"it asked for the end":    {late("latest", history.SeekStart).final(0, whole), ""},
		"it chose where to begin": {late("earliest", "own").final(0, whole), ""},
		"it gave up":              {reader("earliest").poll(0, "a").stall("audit").final(0, whole), ""},
	}.run(t, checkers.Unseen)
	if result := reader("earliest").poll(0, "a").final(0, whole).check(t); result.Verdict != checkers.Unknown {
		t.Errorf("a consumer that never said how it ended: %+v", result)
	}
	if result := reader("earliest").poll(0, whole).final(0, whole).check(t); result.Verdict != checkers.Pass {
		t.Errorf("one that had no need to: %+v", result)
	}
}

func TestAPipelineWithoutPollsIsJudgedByItsOutput(t *testing.T) {
	for outputs, want := range map[string]checkers.Verdict{"a1 b1 c1 d1": checkers.Pass, "a1 b1": checkers.Unknown} {
		s := newPipeline(false).copies("ann", 0, 0, 0, outputs).invoices(outputs)
		s.Entries = slices.DeleteFunc(s.Entries, func(e history.Entry) bool { return e.Group != "" && e.Op != history.OpSend })
		if result := s.check(t); result.Verdict != want {
			t.Errorf("with %s: got %s, want %s: %q", outputs, result.Verdict, want, result.Reasons)
		}
	}
}
