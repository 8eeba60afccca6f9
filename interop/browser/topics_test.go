package browser

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

func TestATopicIsGrownMovedAndDeleted(t *testing.T) {
	l := startCluster(t)
	b := l.watch(t)
	b.press("Topics")
	b.see("main", "No topics yet")
	b.picture("topics-empty")

	b.tolerate("status of 400")
	b.press("Create topic")
	b.fill("[name=name]", "not a <b>name</b>")
	b.press("Create")
	b.until("the refusal", func() bool { return b.has("dialog [role=alert]") })
	if typed := b.value("[name=name]"); typed != "not a <b>name</b>" || b.text("dialog b") != "Error: " {
		t.Errorf("after a refusal the name is %q, and the form says %q", typed, b.text("dialog"))
	}
	b.picture("create-refused")
	b.do(chromedp.KeyEvent(kb.Escape))

	b.createTopic("orders", 2, 1)
	b.press("Add partitions")
	b.fill("[name=count]", "3")
	b.press("Add")
	b.seeColumn("Partition", "0 1 2")
	before := b.column("Leader")
	source := slices.Min(before)

	b.press("Topics")
	b.seeColumn("Partitions", "3")
	b.picture("topics")
	b.press("Reassign")
	b.press("orders")
	b.press("broker-1")
	b.press("broker-2")
	b.press("Generate a plan")
	b.see("main", "of 3 partitions, and copies")
	b.picture("reassign-review")

	// Nothing can be copied from a paused broker, which holds the move where it can be seen.
	b.press("Overview")
	b.makeFaultsLast()
	b.press("Pause " + source)
	b.see("[aria-label="+source+"]", "Fenced")
	b.press("Reassign")
	b.press("Run the plan")
	b.see("[aria-label='Moving now']", "broker-3")
	moves := slices.DeleteFunc(slices.Clone(before), func(leader string) bool { return leader == "broker-3" })
	unheld := slices.DeleteFunc(slices.Clone(moves), func(leader string) bool { return leader == source })
	b.see("[aria-label='3. Progress']", fmt.Sprintf("%d of %d partition", len(unheld), len(moves)))
	b.picture("reassign-progress")
	b.press("Undo pause " + source)
	b.until("every move done", func() bool { return slices.Equal(slices.Compact(b.column("State")), []string{"Done"}) })
	b.press("Topics")
	b.press("orders")
	b.seeColumn("Leader", "broker-3 broker-3 broker-3")

	b.press("Reassign")
	b.press("Plan the way back")
	b.press("Run the plan")
	b.press("Topics")
	b.press("orders")
	b.seeColumn("Leader", strings.Join(before, " "))

	b.press("Delete topic")
	b.press("Delete")
	b.see("main", "No topics yet")
	b.open(l.origin + "/#/topic?name=orders")
	b.see("main", "There is no such topic")
}

func TestManyPartitionsAreShownAPageAtATime(t *testing.T) {
	l := startCluster(t)
	servetest.CreateTopic(t, l.addrs, "wide", 2000, 1)
	b := l.watch(t)
	b.press("Topics")
	b.press("wide")
	b.see(".pager", "1–50 of 2,000")
	b.press("Last")
	b.see(".pager", "1,951–2,000 of 2,000")
	if shown := b.column("Partition"); len(shown) != 50 || shown[49] != "1999" {
		t.Errorf("the last page has partitions %v", shown)
	}
	b.picture("topic-wide")
}

func TestUpdatesLeaveTheReaderAlone(t *testing.T) {
	l := startCluster(t)
	servetest.CreateTopic(t, l.addrs, "orders", 1, 3)
	b := l.watch(t)
	b.press("Topics")
	b.fill("[type=search]", "ders"+kb.Home)
	servetest.CreateTopic(t, l.addrs, "borders", 1, 3)
	servetest.CreateTopic(t, l.addrs, "payments", 1, 3)
	b.seeColumn("Topic", "borders orders")
	b.do(chromedp.KeyEvent("or"))
	if typed := evaluate[string](b, `() => document.activeElement.value ?? ''`); typed != "orders" {
		t.Errorf("typing around an update gave %q", typed)
	}

	evaluate[chromedp.Void](b, `() => getSelection().selectAllChildren(document.querySelector('tbody tr:last-child a'))`)
	servetest.CreateTopic(t, l.addrs, "back-orders", 1, 3)
	b.seeColumn("Topic", "back-orders borders orders")
	if selected := evaluate[string](b, `() => String(getSelection())`); selected != "orders" {
		t.Errorf("after an update the selection is %q", selected)
	}
}
