package browser

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

func TestARequestThatWasSentSaysSoUntilItsResult(t *testing.T) {
	l := startCluster(t, append([]string{"--brokers", "2"}, noFailover...)...)
	servetest.CreateTopic(t, l.addrs, "orders", 1, 1)
	b := l.watch(t)
	b.press("Topics")
	b.press("orders")
	l.inject(t, `{"verb": "pause", "who": "controller-1"}`)
	b.press("Delete topic")
	b.press("Delete")
	b.see("dialog", "The request was sent")
	if buttons := b.text("dialog button"); strings.Contains(buttons, "Cancel") {
		t.Errorf("after sending, the form offers %q", buttons)
	}
	b.press("Close")
	b.see(".notices", "waiting for the answer: Delete orders")
	b.press("Timeline")
	l.heal(t)
	b.see(".notices", "Done: delete topic orders")
	b.seeNo(".notices .blue")
	b.see("h1", "Timeline")

	b.tolerate("status of 400")
	b.press("Topics")
	l.inject(t, `{"verb": "pause", "who": "controller-1"}`)
	b.press("Create topic")
	b.fill("[name=name]", "wide")
	b.fill("[name=replicas]", "9"+kb.Enter)
	b.see("dialog", "The request was sent")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.see(".notices", "waiting for the answer: Create wide")
	l.heal(t)
	b.see(".notices .bad", "INVALID_REPLICATION_FACTOR")
	b.picture("late-refusal")

	b.createTopic("wide", 1, 1)
	b.seeNo(".notices .bad")
}

func TestNothingOutlivesItsTopic(t *testing.T) {
	l := startCluster(t)
	const orders = `{"name": "orders", "partitions": 3, "replication_factor": 1}`
	remake := func() {
		l.call(t, http.MethodDelete, "topics/orders", "")
		l.call(t, http.MethodPost, "topics", orders)
	}
	l.call(t, http.MethodPost, "topics", orders)
	client := servetest.Client(t, l.addrs, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	servetest.Must(t, client.ProduceSync(servetest.Context(t), &kgo.Record{Topic: "orders", Value: []byte("old")}).FirstErr())
	b := l.watch(t)
	b.tolerate("status of 404")
	b.press("Records")
	b.seeColumn("Value", "old")
	remake()
	b.see("main", "No records in this partition")

	b.press("Reassign")
	b.press("orders")
	b.press("broker-1")
	b.press("Generate a plan")
	b.see("main", "2. Review")
	b.press("Run the plan")
	b.see("main", "3. Progress")
	remake()
	b.until("the page without the plan and its choice", func() bool {
		text := b.text("main")
		return strings.Contains(text, "0 chosen") && !strings.Contains(text, "3. Progress")
	})

	b.press("Topics")
	b.press("orders")
	b.press("Delete topic")
	l.call(t, http.MethodDelete, "topics/orders", "")
	l.call(t, http.MethodPost, "topics", `{"name": "orders", "partitions": 1}`)
	b.seeColumn("Partition", "0")
	b.press("Delete")
	// The name keeps its small letter at the start of the message.
	b.see("dialog [role=alert]", "orders has been deleted since")
}

func TestZonesAndEveryKindOfKeyCanBeFaulted(t *testing.T) {
	l := startCluster(t, "--zones", "a,b,c")
	servetest.CreateTopic(t, l.addrs, "orders", 1, 3)
	b := l.watch(t)
	b.makeFaultsLast()
	b.open(l.url)
	b.see("[aria-label='Zone b']", "broker-2")
	if kept := b.value("[name=duration]"); kept != "" {
		t.Errorf("after a reload, faults last %q", kept)
	}

	b.tolerate("status of 400")
	b.inject("clock-jump", "broker-1", "by", "soon")
	b.see("dialog [role=alert]", `Error: "by": it takes a duration`)
	b.fill("[name=by]", "-1h"+kb.Enter)
	b.see(".fault", "clock-jump broker-1 by -1h")
	b.inject("error", "broker-1, broker-2", "api", "Produce", "code", "NOT_ENOUGH_REPLICAS", "count", "2", "from", "client(a,b)", "one-way", " ")
	b.see(".fault", "error the next 2 Produce requests of broker-1, broker-2 from client(a,b) with NOT_ENOUGH_REPLICAS, one way")
	b.inject("partition", "broker-1, broker-2 | client(shop)", "for", "1h")
	b.see(".fault", "partition broker-1, broker-2 | client(shop)")
	b.picture("overview-zones")
	b.inject("reassign", "orders/0", "to", "3, 2, 1")
	b.see(".notices", "Done: reassign orders/0 to [3 2 1]")
	b.press("Heal all")
	b.see(".faults", "None in force")

	b.press("More faults for broker-3")
	b.press("Another fault…: broker-3")
	b.fill("[name=verb]", "throttle")
	b.see("dialog", "over its quota")
	b.picture("inject")
	b.fill("[name=by]", "1s"+kb.Enter)
	b.see(".fault", "throttle broker-3 by 1s")
	b.press("Heal all")

	b.press("Kill zone b")
	b.see(".fault", "kill broker-2 as zone(b)")
	b.see("[aria-label='Zone b']", "Down")
	b.press("Heal all")
	// A roll ends by itself, and would be refused if the form gave it a duration.
	b.fill("[name=duration]", kb.Home)
	b.inject("roll", "broker-1")
	b.see(".events", "roll broker-1")
}
