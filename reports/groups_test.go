package reports_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// takeovers is a group on orders/0. a-1 freezes at 3 s and wakes at 12 s. b-1 takes over at 9 s, is killed at 14 s,
// and returns as a static member at 16 s, by when there are 700 records to process.
func takeovers(group string, withEvents bool) *history.History {
	h := &history.History{Header: history.Header{
		Duration: 20 * time.Second, Topics: []history.Topic{{Name: "orders", Partitions: 2}},
		Clients: []history.Client{{Name: "a-1", Role: history.RoleConsumer, Topic: "orders", Group: group}},
	}}
	add := func(second int, e history.Entry) {
		e.Time = time.Duration(second) * time.Second
		*h = *history.Of(h.Header, append(h.Entries(), e)...)
	}
	member := func(client string, incarnation int, id string, generation int32) func(int, history.Type, history.Op) {
		return func(second int, entryType history.Type, op history.Op) {
			add(second, history.Entry{
				Type: entryType, Op: op, Client: client, Incarnation: incarnation, Group: group, Member: id, Generation: generation,
				Topic: "orders", Node: history.NodeOf(2),
			})
		}
	}
	a, b, newB := member("a-1", 1, "a", 1), member("b-1", 1, "b", 2), member("b-1", 2, "new b", 2)
	a(0, history.Invoke, history.OpJoin)
	a(1, history.OK, history.OpJoin)
	a(1, history.Assign, "")
	a(3, history.OK, history.OpHeartbeat)
	b(7, history.Invoke, history.OpJoin)
	if withEvents {
		add(8, history.Entry{Type: history.Event, Event: event.GroupRebalancing{Group: group, Generation: 1, Cause: group + " lost a-1"}})
	}
	b(9, history.OK, history.OpJoin)
	b(9, history.Assign, "")
	a(12, history.Revoke, "")
	add(14, history.Entry{Type: history.Fault, Fault: &history.FaultRecord{Phase: history.Injected, Verb: "kill", Nodes: []string{"b-1"}}})
	add(15, history.Entry{Type: history.OK, Op: history.OpSend, Client: "shop-1", Topic: "orders", Offset: 699})
	newB(16, history.OK, history.OpJoin)
	newB(16, history.Assign, "")
	return h
}

// rebalanceRows has the cells of each row of the table, with bars between them.
func rebalanceRows(page string) (rows []string) {
	_, table, _ := strings.Cut(page, "<h3>Rebalances</h3>")
	table, _, _ = strings.Cut(table, "</table>")
	for _, row := range regexp.MustCompile(`<tr><td.*`).FindAllString(table, -1) {
		rows = append(rows, strings.Trim(regexp.MustCompile(`(<[^>]*>)+`).ReplaceAllString(row, "|"), "|"))
	}
	return rows
}

func TestAGroupShowsItsOwnersItsZombieAndItsLag(t *testing.T) {
	wantInOrder(t, write(t, takeovers("billing", true), checkers.Result{})("report.html"),
		"Group billing", "1.000 s to 20.000 s: broker 2 answers as the coordinator",
		"1.000 s to 3.000 s: a-1 owns orders/0", "3.000 s to 9.000 s: unread for 6 s", "9.000 s to 14.000 s: b-1 owns orders/0",
		"14.000 s to 16.000 s: unread for 2 s", "16.000 s to 20.000 s: b-1 owns orders/0",
		"9.000 s to 12.000 s: a-1 has lost orders/0 and does not know it",
		"orders/1", "never assigned", "Lag of group billing", ">800</text>",
	)
}

func TestEachReturnOfAStaticMemberHasItsOwnRow(t *testing.T) {
	h := &history.History{}
	for i, id := range []string{"a", "b", "aa", "bb"} {
		h = history.Of(h.Header, append(h.Entries(), history.Entry{
			Time: time.Duration(i) * time.Second, Type: history.OK, Op: history.OpJoin, Client: id[:1], Group: "g", Member: id, Generation: 1,
		})...)
	}
	if rows := rebalanceRows(write(t, h, checkers.Result{})("report.html")); len(rows) != 3 {
		t.Errorf("rows: %q", rows)
	}
}

func TestRebalancesTakeTheirCausesFromEventsOrElseFromMembers(t *testing.T) {
	want := []string{
		"0.000 s|1.000 s|1|a-1 joined|1|0|1 s|1 s",
		"7.000 s|9.000 s|2|b-1 joined|1|1|6 s|6 s",
		"14.000 s|16.000 s|2|b-1 died|1|0|2 s|2 s",
	}
	if got := rebalanceRows(write(t, takeovers("billing", false), checkers.Result{})("report.html")); !slices.Equal(got, want) {
		t.Errorf("without events: %q", got)
	}
	want[1] = "8.000 s|9.000 s|2|&lt;script&gt; lost a-1|1|1|6 s|6 s"
	page := write(t, takeovers("<script>", true), checkers.Result{})("report.html")
	if got := rebalanceRows(page); !slices.Equal(got, want) || strings.Contains(page, "<script") {
		t.Errorf("with events, and a name that must stay text: %q", got)
	}
}

func TestAPolledCauseServesOnlyInTimeAndWhereMembersShowNone(t *testing.T) {
	h := &history.History{Header: history.Header{Polled: true}}
	join := func(at time.Duration, generation int32) history.Entry {
		return history.Entry{Time: at, Type: history.OK, Op: history.OpJoin, Client: "a-1", Group: "g", Member: "a", Generation: generation}
	}
	poll := func(at time.Duration, cause string) history.Entry {
		return history.Entry{Time: at, Type: history.Event, Event: event.GroupRebalancing{Group: "g", Cause: cause}}
	}
	h = history.Of(h.Header,
		join(time.Second, 1), poll(1100*time.Millisecond, "seen too late"), poll(5*time.Second, "b-1 is gone"), join(6*time.Second, 2),
	)
	rows := rebalanceRows(write(t, h, checkers.Result{})("report.html"))
	if len(rows) != 2 || !strings.HasPrefix(rows[1], "5.000 s|6.000 s|2|b-1 is gone|") {
		t.Errorf("rows: %q", rows)
	}
}

func TestAGroupWhoseMembersRecordedNothingHasNoSection(t *testing.T) {
	h := takeovers("billing", true)
	h.Lines = slices.DeleteFunc(h.Lines, func(e history.Line) bool { return e.Event == nil })
	h.Header.Clients = nil
	if page := write(t, h, checkers.Result{})("report.html"); len(h.Lines) == 0 || strings.Contains(page, "Group billing") {
		t.Errorf("with only %d events of the coordinator, the page should claim no owners and no lag", len(h.Lines))
	}
}
