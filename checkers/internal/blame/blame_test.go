package blame_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/blame"
)

// A story is what the instance app-1 did with the input "a", which stands at offset 0 of orders. Times are milliseconds.
type story []string

func line(at int, fields string, args ...any) string {
	return fmt.Sprintf(`{"time_ns":%d000000,`+fields+`}`, append([]any{at}, args...)...)
}

func exchange(at int, api, more, fields string) string {
	return line(at, `"type":"exchange","client":"app-1","incarnation":1,"node":1,"exchange":{"api":%q,"took_ns":1000000%s}%s`, api, more, fields)
}

const (
	idempotent    = `,"producer":{"id":7,"epoch":0}`
	pastTheInput  = `,"offsets":[{"topic":"orders","partition":0,"offset":1}]`
	refused       = `,"reason":"NOT_ENOUGH_REPLICAS"`
	unanswered    = `,"reason":"no answer"`
	allAcks       = `,"acks":-1`
	inTransaction = allAcks + `,"transactional":true`
)

func fetch(at int) string  { return exchange(at, "Fetch", `,"end":1`, `,"topic":"orders"`) }
func commit(at int) string { return exchange(at, "OffsetCommit", "", pastTheInput) }

func produce(at, offset int, more, fields string) string {
	return exchange(at, "Produce", more, fmt.Sprintf(`,"topic":"invoices","records":[{"id":"x","source":"a","offset":%d}]`, offset)+fields)
}

func killed(at int) string {
	return line(at, `"type":"fault","fault":{"id":1,"phase":"injected","verb":"kill","nodes":["app-1"]}`)
}

func crashed(at int) string {
	return line(at, `"type":"event","client":"app-1","kind":"node-exited","event":{"error":"exit status 1"}`)
}

// ends gives the copies of the output that readers see, those that are in the log, and the group's offset.
func ends(visible, stored, committed int) string {
	records := func(n int) string {
		return strings.Join([]string{`{"id":"x","source":"a"}`, `{"id":"x","source":"a","offset":1}`}[:n], ",")
	}
	return strings.Join([]string{
		line(30000, `"type":"output","topic":"invoices","read_committed":true,"records":[%s]`, records(visible)),
		line(30000, `"type":"output","topic":"invoices","records":[%s]`, records(stored)),
		line(30000, `"type":"settled","reason":"it was quiet","offsets":[{"topic":"orders","partition":0,"offset":%d}]`, committed),
	}, "\n")
}

// judge returns each anomaly as "kind: cause", or else the verdict.
func (s story) judge(t *testing.T, reads, guarantee string) string {
	t.Helper()
	h, err := history.Read(strings.NewReader(strings.Join(slices.Concat([]string{
		fmt.Sprintf(`{"version":1,"topics":[{"name":"orders","partitions":1},{"name":"invoices","partitions":1}],"clients":[{"name":"feeder","role":"producer"}],`+
			`"service":{"name":"app","instances":1,"reads":%q,"writes":"invoices","group":"app","guarantee":%q,"done_by":"topic"}}`, reads, guarantee),
		line(1, `"type":"invoke","op":"send","id":1,"client":"feeder","topic":"orders","records":[{"id":"a"}]`),
		line(2, `"type":"ok","op":"send","id":1,"client":"feeder","node":1`),
	}, s, []string{line(31000, `"type":"final-read","topic":"orders","records":[{"id":"a"}]`)}), "\n")))
	if err != nil {
		t.Fatal(err)
	}
	result := checkers.Check(h)
	var found []string
	for _, a := range result.Anomalies {
		if found = append(found, fmt.Sprintf("%s: %s", a.Kind, a.Cause)); result.Verdict != checkers.Fail || len(a.Chain) == 0 || a.Blame == "" {
			t.Errorf("the verdict is %s, with %+v", result.Verdict, a)
		}
	}
	if len(found) == 0 {
		return string(result.Verdict)
	}
	return strings.Join(found, ", ")
}

func TestEachCauseIsNamedAndDocumented(t *testing.T) {
	lost, twice, stalled := ends(0, 0, 1), ends(2, 2, 1), ends(0, 0, 0)
	txnEnd := func(at int, fields string) string { return exchange(at, "EndTxn", "", idempotent+fields) }
	stories := map[string]story{
		"pass":                               {fetch(10), produce(20, 0, allAcks, ""), commit(30), ends(1, 1, 1)},
		"unknown":                            {fetch(10), produce(20, 0, allAcks, ""), commit(30)},
		"lost-input: commit-before-ack":      {fetch(10), produce(20, -1, allAcks, refused), commit(30), killed(40), lost},
		"lost-input: ignored-delivery-error": {fetch(10), produce(20, -1, allAcks, refused), commit(30), lost},
		"lost-input: commit-before-work":     {fetch(10), commit(300), killed(310), lost},
		"lost-input: dropped-on-revocation":  {fetch(10), commit(20), exchange(30, "SyncGroup", "", ""), lost},
		"lost-input: passed-over":            {fetch(10), commit(20), lost},
		"lost-input: reset-to-latest":        {exchange(10, "ListOffsets", "", `,"topic":"orders","offset":1`), commit(20), lost},
		"lost-input: weak-acks":              {fetch(10), produce(20, 0, `,"acks":1`, ""), commit(30), lost},
		"lost-input: cluster-loss":           {fetch(10), produce(20, 0, allAcks, ""), commit(30), lost},
		"lost-input: commit-after-abort":     {fetch(10), produce(20, 0, inTransaction, idempotent), txnEnd(30, `,"abort":true`), commit(40), ends(0, 1, 1)},
		"lost-input: skipped-sequence":       {fetch(10), produce(20, -1, allAcks+`,"retriable":true`, idempotent+refused), overtaker(30), commit(40), lost},

		"repeated-input: no-idempotence":              {fetch(10), produce(20, -1, allAcks, unanswered), produce(30, 1, allAcks, ""), commit(40), twice},
		"repeated-input: resent-by-service":           {fetch(10), produce(20, -1, allAcks, idempotent+unanswered), produce(30, 1, allAcks+`,"sequence":1`, idempotent), commit(40), twice},
		"repeated-input: done-twice":                  {fetch(10), produce(20, 0, allAcks, ""), produce(30, 1, allAcks, ""), commit(40), twice},
		"repeated-input: work-and-commit-apart":       {fetch(10), produce(20, 0, allAcks, ""), fetch(30), produce(40, 1, allAcks, ""), commit(50), twice},
		"repeated-input: offsets-outside-transaction": {fetch(10), produce(20, 0, inTransaction, idempotent), txnEnd(30, ""), fetch(40), produce(50, 1, inTransaction, idempotent), txnEnd(60, ""), twice},
		"repeated-input: read-again": {
			fetch(10), produce(20, 0, inTransaction, idempotent), exchange(25, "TxnOffsetCommit", "", idempotent+pastTheInput), txnEnd(30, ""),
			fetch(40), produce(50, 1, inTransaction, idempotent), txnEnd(60, ""), twice,
		},

		"stalled-input: no-recovery":     {fetch(10), produce(20, -1, allAcks, refused), stalled},
		"stalled-input: crash-loop":      {fetch(10), crashed(20), crashed(1020), crashed(2020), stalled},
		"stalled-input: stopped-working": {fetch(10), stalled},
	}
	for _, cause := range []string{"panic", "deadlock", "endless-loop", "out-of-memory"} {
		crash := line(40, `"type":"event","client":"app-1","kind":"crashed","event":{"cause":%q,"stack":"main.main()\n\tmain.go:7 +0x1\n"}`, cause)
		stories["service-crash: "+cause] = story{fetch(10), produce(20, 0, allAcks, ""), commit(30), crash, ends(1, 1, 1)}
	}
	var named []string
	for want, s := range stories {
		if got := s.judge(t, "orders", history.ExactlyOnce); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		_, cause, _ := strings.Cut(want, ": ")
		named = append(named, cause)
	}
	guide, err := os.ReadFile("../../../docs/reference/test.md")
	for _, cause := range blame.All() {
		if !slices.Contains(named, cause.Name) || !strings.Contains(string(guide), " `"+cause.Name+"`") {
			t.Errorf("%s lacks a story, or a row in docs/reference/test.md (%v)", cause.Name, err)
		}
	}
}

func overtaker(at int) string {
	return exchange(at, "Produce", allAcks+`,"sequence":1`, idempotent+`,"topic":"invoices","records":[{"id":"y","offset":5}]`)
}

func TestEachGuaranteeOwesOnlyWhatItSays(t *testing.T) {
	twice := story{fetch(10), produce(20, -1, allAcks, unanswered), produce(30, 1, allAcks, ""), commit(40), ends(2, 2, 1)}
	lost := story{fetch(10), commit(300), killed(310), ends(0, 0, 1)}
	for guarantee, want := range map[string][2]string{
		history.AtLeastOnce: {"pass", "lost-input: commit-before-work"},
		history.AtMostOnce:  {"repeated-input: no-idempotence", "pass"},
	} {
		if got := [2]string{twice.judge(t, "orders", guarantee), lost.judge(t, "orders", guarantee)}; got != want {
			t.Errorf("%s: got %q, want %q", guarantee, got, want)
		}
	}
}

func TestAServiceThatOnlyProducesIsJudgedByItsAcknowledgements(t *testing.T) {
	own := strings.NewReplacer(`,"source":"a"`, "", `{"id":"y","offset":5}`, "")
	for i, test := range []struct {
		story
		want string
	}{
		{story{produce(20, 0, allAcks, ""), ends(1, 1, 0)}, "pass"},
		{story{produce(20, -1, allAcks, refused), ends(0, 0, 0)}, "pass"},
		{story{produce(20, 0, `,"acks":1`, ""), ends(0, 0, 0)}, "lost-output: weak-acks"},
		{story{produce(20, -1, allAcks, unanswered), produce(30, 1, allAcks, ""), ends(2, 2, 0)}, "repeated-output: no-idempotence"},
		{story{produce(20, -1, allAcks+`,"retriable":true`, idempotent+refused), overtaker(30), ends(0, 0, 0)}, "lost-output: skipped-sequence"},
		// A client that is killed may have been about to send it again, and one that is refused for good tells its user.
		{story{produce(20, -1, allAcks+`,"retriable":true`, idempotent+refused), overtaker(30), killed(40), ends(0, 0, 0)}, "pass"},
		{story{produce(20, -1, allAcks+`,"retriable":true`, idempotent+refused), produce(25, -1, allAcks, idempotent+refused), overtaker(30), ends(0, 0, 0)}, "pass"},
		{story{produce(20, -1, allAcks, idempotent+refused), overtaker(30), ends(0, 0, 0)}, "pass"},
	} {
		if got := (story{own.Replace(strings.Join(test.story, "\n"))}).judge(t, "", history.ExactlyOnce); got != test.want {
			t.Errorf("story %d: got %q, want %q", i, got, test.want)
		}
	}
}

func TestARetryIsKnownByItsContentThoughItHasANewTimestamp(t *testing.T) {
	sends := func(answers ...string) (s story) {
		var log []string
		for i, answer := range answers {
			record := fmt.Sprintf(`{"id":"stamp-%d","sum":7,"offset":%d}`, i, i)
			s, log = append(s, exchange(20+10*i, "Produce", allAcks, `,"topic":"invoices","records":[`+record+`]`+answer)), append(log, record)
		}
		for _, isolation := range []bool{true, false} {
			s = append(s, line(900, `"type":"output","topic":"invoices","read_committed":%t,"records":[%s]`, isolation, strings.Join(log, ",")))
		}
		return append(s, line(901, `"type":"settled"`))
	}
	for name, test := range map[string]struct {
		story
		want string
	}{
		"a lost answer":                     {sends(unanswered, ""), "repeated-output: resent-by-service"},
		"the same content, each answered":   {sends("", ""), "pass"},
		"the same content, again and again": {sends(unanswered, "", ""), "pass"},
	} {
		if got := test.judge(t, "", history.ExactlyOnce); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAnOutputIsResentIfAnotherKeptTheServiceWaiting(t *testing.T) {
	for answered, want := range map[int]string{1900: "resent-by-service", 5000: "done-twice"} {
		slow := line(answered, `"type":"exchange","client":"app-1","incarnation":1,"node":2,"topic":"invoices","partition":1,"exchange":{"api":"Produce","took_ns":1880000000}`)
		s := story{fetch(10), produce(20, 0, allAcks, idempotent), produce(1020, 1, allAcks+`,"sequence":1`, idempotent), slow, commit(6000), ends(2, 2, 1)}
		if got := s.judge(t, "orders", history.ExactlyOnce); got != "repeated-input: "+want {
			t.Errorf("with the slow answer at %d ms: got %q, want %q", answered, got, want)
		}
	}
}
