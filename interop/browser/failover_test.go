package browser

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestKillALeaderAndWatchTheGroupRecover(t *testing.T) {
	l := startCluster(t)
	b := l.watch(t)
	b.picture("overview-idle")
	b.createTopic("orders", 3, 3)
	b.seeColumn("State", "In sync In sync In sync")
	shop := l.produce(t, "orders", 200)
	held := l.consume(t, "billing", "billing-1", "orders", 2000)
	b.press("billing")
	b.seeColumn("Read by", "billing-1 billing-1 billing-1")
	b.until("a commit for each partition", func() bool { return !slices.Contains(b.column("Committed"), "–") })

	b.press("orders")
	b.seeColumn("ISR", "1, 2, 3 1, 2, 3 1, 2, 3")
	old := b.column("Leader")[0]
	b.makeFaultsLast()
	// The backlog that a failover leaves can drain between two looks, so the consumer waits until it has been seen.
	held.Store(true)
	b.press("Kill leader of orders/0")
	b.see(".fault", "kill "+old)
	b.until("another leader", func() bool { return !slices.Contains([]string{old, "none"}, b.column("Leader")[0]) })
	b.seeColumn("State", "Under-replicated Under-replicated Under-replicated")
	if isr := b.column("ISR")[0]; strings.Contains(isr, strings.TrimPrefix(old, "broker-")) {
		t.Fatalf("%s is down, and the ISR is shown as %s", old, isr)
	}
	end := number(b.column("End")[0])
	b.until("the new leader take records", func() bool { return number(b.column("End")[0]) > end })
	b.picture("topic")

	b.press("billing")
	b.see("h1", "Groups / billing")
	lag := 0
	b.until("a lag", func() bool { lag = number(b.figure("Lag")); return lag > 0 })
	b.until("the lag rise", func() bool { return number(b.figure("Lag")) > lag+200 })
	b.picture("group")
	held.Store(false)
	shop.stop()
	b.until("every acknowledged record committed, and no lag", func() bool {
		committed := 0
		for _, cell := range b.column("Committed") {
			committed += number(cell)
		}
		return committed == int(shop.acked.Load()) && b.figure("Lag") == "0"
	})
	b.press("Groups")
	b.seeColumn("Lag", "0")
	b.picture("groups")

	b.press("Overview")
	b.see("h1", "Degraded")
	b.see("[aria-label="+old+"]", "Down")
	b.until("the kill marked on a chart", func() bool { return b.has(".chart .mark.bad") })
	b.picture("overview")
	b.press("Restore " + old)
	b.see("h1", "Healthy")
	b.until("the return marked on a chart", func() bool { return b.has(".chart .mark.good") })

	b.press("Topics")
	b.press("orders")
	b.press("Elect preferred leaders")
	b.until("the first leader back", func() bool { return b.column("Leader")[0] == old })

	b.press("Timeline")
	b.picture("timeline")
	b.fill("[type=search]", "KILL "+old)
	b.until("only the kill and its undoing", func() bool { return strings.Count(b.text(".events .name"), "\n") == 1 })
	b.see(".events .bad", "kill "+old)
}

func TestEveryFaultButtonActs(t *testing.T) {
	l := startCluster(t)
	b := l.watch(t)
	const card = "[aria-label=broker-2]"
	b.makeFaultsLast()
	for _, fault := range []struct{ button, text, state string }{
		{"Pause broker-2", "pause broker-2", "Paused"},
		{"Isolate broker-2", "isolate broker-2", "Isolated"},
		{"Stop: broker-2", "stop broker-2", "Down"},
		{"Cut the power: broker-2", "power-loss broker-2", "Down"},
		{"Slow the network: broker-2", "delay broker-2 by 200ms", ""},
		{"Slow the disk: broker-2", "disk-slow broker-2 by 100ms", ""},
		{"Fill the disk: broker-2", "disk-full broker-2", ""},
	} {
		if strings.Contains(fault.button, ":") {
			b.press("More faults for broker-2")
		}
		b.press(fault.button)
		b.see(".fault", fault.text)
		b.see(card+":not(.good)", fault.state+"\n")
		b.press("Undo " + fault.text)
		b.see(".faults", "None in force")
		b.see("h1", "Healthy")
	}

	b.press("More faults for broker-2")
	b.picture("menu")
	b.press("Wipe…: broker-2")
	b.press("Wipe")
	b.see(card, "Down")
	b.press("Heal all")
	b.see("h1", "Healthy")

	// By keyboard, and for the shortest time: the cluster recovers with nothing more pressed, and the focus stays.
	b.fill("[name=duration]", kb.Home)
	b.focus("[aria-label='Kill broker-2']")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see(".events", "undo kill broker-2")
	b.see("h1", "Healthy")
	if focused := evaluate[string](b, `() => document.activeElement.ariaLabel ?? ''`); focused != "Kill broker-2" {
		t.Errorf("the focus went to %q", focused)
	}

	b.createTopic("orders", 2, 3)
	l.consume(t, "billing", "billing-1", "orders", 100)
	b.press("billing")
	b.seeColumn("Read by", "billing-1 billing-1")
	member := b.column("Member id")[0]
	b.press("Evict " + member)
	b.until("the member back under another id", func() bool { ids := b.column("Member id"); return len(ids) == 1 && ids[0] != member })
	b.makeFaultsLast()
	b.press("Force a rebalance")
	b.until("a second member", func() bool { return b.figure("Members") == "2" })
	coordinator := b.figure("Coordinator")
	b.press("Kill coordinator")
	b.until("another coordinator", func() bool { return !slices.Contains([]string{coordinator, "–"}, b.figure("Coordinator")) })
}
