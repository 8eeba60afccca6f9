package browser

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/net/tcp"
)

// callsFromElsewhere is every way in which a page can call a server. It returns what it could read.
const callsFromElsewhere = `async (origin) => {
	const kill = JSON.stringify({ verb: 'kill', who: 'broker-1' });
	const json = { 'Content-Type': 'application/json' };
	const read = [];
	for (const [path, options] of [
		['/api/state', {}],
		['/metrics', {}],
		['/api/topics/orders/records?partition=0', { mode: 'no-cors' }],
		['/api/faults', { method: 'POST', body: kill, headers: json }],
		['/api/faults', { method: 'POST', body: kill, mode: 'no-cors' }],
		['/api/topics', { method: 'POST', body: '{"name": "planted"}', mode: 'no-cors' }],
		['/api/topics/orders', { method: 'DELETE' }],
	]) {
		read.push(await fetch(origin + path, options).then((answer) => answer.text(), () => ''));
	}
	return read.join('');
}`

func TestAnotherSitesPageCanNeitherActNorRead(t *testing.T) {
	l := startCluster(t)
	servetest.CreateTopic(t, l.addrs, "orders", 1, 3)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><title>another site</title>")
	}))
	defer other.Close()
	b := newTab(t, l.origin, other.URL)
	b.tolerate("CORS policy", "net::ERR_", "status of 403")
	b.open(other.URL)

	// The statuses show that the server refused, and not only the browser.
	var mu sync.Mutex
	var statuses []int64
	servetest.Must(t, chromedp.Listen(b.ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		if answer, ok := event.(*network.EventResponseReceivedExtraInfo); ok && strings.Contains(answer.HeadersText, "Content-Security-Policy") {
			statuses = append(statuses, answer.StatusCode)
		}
	}))
	if read := evaluate[string](b, callsFromElsewhere, l.origin); read != "" {
		t.Errorf("the other site read %q", read)
	}
	var seen []int64
	b.until("an answer to each call", func() bool {
		mu.Lock()
		defer mu.Unlock()
		seen = slices.Clone(statuses)
		return len(seen) == 7
	})
	if !slices.Equal(slices.Compact(slices.Clone(seen)), []int64{http.StatusForbidden}) {
		t.Errorf("the calls were answered with %v", seen)
	}

	b.open(l.url)
	b.see("h1", "Healthy")
	b.see(".faults", "None in force")
	b.press("Topics")
	b.seeColumn("Topic", "orders")

	// From the console's own origin the same calls read and act, so it was their origin that stopped them.
	b.tolerate("status of 4")
	if read := evaluate[string](b, callsFromElsewhere, l.origin); !strings.Contains(read, `"orders"`) {
		t.Errorf("the console's own page read %q", read)
	}
	b.see(".fault", "kill broker-1")
}

func TestTheTokenIsAskedForAndKeptOutOfTheAddress(t *testing.T) {
	const token = "open-sesame-0123456789"
	l := startCluster(t, "--token", token)
	b := newTab(t, l.origin)
	b.tolerate("status of 401")
	b.open(l.origin + "/#/topics")
	b.see("h1", "needs a token")
	b.fill("[name=token]", "wrong"+kb.Enter)
	b.see("[role=alert]", "refused that token")
	b.picture("token")
	b.fill("[name=token]", token+kb.Enter)
	b.see("main", "No topics yet")

	evaluate[chromedp.Void](b, `() => sessionStorage.clear()`)
	b.open(l.origin + "/#token=" + token)
	b.see("h1", "Healthy")
	if address := evaluate[string](b, `() => location.href`); strings.Contains(address, token) {
		t.Errorf("the address is still %s", address)
	}
}

func TestServeHasNoFaultsAndIsMissedWhenItEnds(t *testing.T) {
	addrs, err := tcp.FreeAddrs(1)
	servetest.Must(t, err)
	l := start(t, "serve", "--http", "127.0.0.1:0", "--override", "log.dirs="+t.TempDir(), "--override", "listeners=PLAINTEXT://"+addrs[0])
	b := l.watch(t)
	if b.has(".node button, [name=duration]") || !b.has(".node") {
		t.Errorf("under serve the overview says:\n%s", b.text("main"))
	}
	b.picture("serve")
	b.createTopic("orders", 1, 1)
	b.seeColumn("Leader", "broker-1")
	if buttons := b.column("Fault"); len(buttons) > 0 {
		t.Errorf("under serve a partition offers %v", buttons)
	}

	b.tolerate("net::ERR_", "status of 503")
	b.press("Overview")
	l.Stop()
	b.see("[role=alert]", "The server does not answer")
	b.see("h1", "Unknown")
	b.picture("server-gone")
}

func TestTheConsoleSaysWhenNoBrokerAnswers(t *testing.T) {
	l := startCluster(t, "--brokers", "1")
	servetest.CreateTopic(t, l.addrs, "orders", 1, 1)
	b := l.watch(t)
	b.until("the topic", func() bool { return b.figure("Topics") == "1" })
	b.makeFaultsLast()
	b.press("Kill broker-1")
	b.see("[role=alert]", "No broker answers")
	b.picture("stale")

	b.tolerate("status of 50")
	b.press("Records")
	b.see("main", "The records could not be read")
	b.picture("records-failed")
	b.press("Undo kill broker-1")
	b.see("header", "Live")
	b.press("Try again")
	b.see("main", "No records in this partition")
}
