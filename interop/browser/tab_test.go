package browser

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

var shots = flag.String("shots", "", "a folder for a picture of each page")

func TestMain(m *testing.M) { harness.Main(m) }

// tab is a browser of its own. The test fails if its page logs an error, or asks anything of an origin that it was not allowed.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu sync.Mutex
	// tolerated holds parts of the errors that the test provokes.
	tolerated  []string
	complaints []string
}

func newTab(t *testing.T, origins ...string) *tab {
	t.Helper()
	b := &tab{t: t}
	var stop context.CancelFunc
	b.ctx, stop = chromedp.NewContext(harness.Chromium(t, "127.0.0.1"), chromedp.WithListener(func(event any) {
		request, ok := event.(*network.EventRequestWillBeSent)
		if ok && !slices.ContainsFunc(origins, func(origin string) bool { return strings.HasPrefix(request.Request.URL, origin+"/") }) {
			b.complain("a request to " + request.Request.URL)
		}
	}))
	messages := chromedp.Console(b.ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err == nil && slices.Contains([]chromedp.ConsoleType{"error", "warning", chromedp.ConsoleException}, message.Type) {
				b.complain(message.Text + " at " + message.URL)
			}
		}
	})
	t.Cleanup(func() {
		stop()
		listening.Wait()
		for _, complaint := range slices.Compact(slices.Sorted(slices.Values(b.complaints))) {
			t.Error("the browser reports", complaint)
		}
	})
	b.look(1280, "light")
	return b
}

func (b *tab) complain(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.ContainsFunc(b.tolerated, func(part string) bool { return strings.Contains(text, part) }) {
		b.complaints = append(b.complaints, text)
	}
}

func (b *tab) tolerate(parts ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tolerated = append(b.tolerated, parts...)
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	servetest.Must(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *tab) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

func (b *tab) look(width int64, scheme string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, 860))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	servetest.Must(b.t, err)
}

// evaluate calls a JavaScript function in the page, and waits for its promise if it returns one.
func evaluate[Result any](b *tab, function string, args ...string) Result {
	b.t.Helper()
	encoded, err := json.Marshal(append([]string{}, args...))
	servetest.Must(b.t, err)
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[Result](fmt.Sprintf("(%s)(...%s)", function, encoded), chromedp.EvalAwaitPromise))
	servetest.Must(b.t, err)
	return result
}

// until waits for a condition. A failure shows what the page said.
func (b *tab) until(what string, holds func() bool) {
	b.t.Helper()
	patience := servetest.Context(b.t)
	for retry := time.Tick(100 * time.Millisecond); !holds(); <-retry {
		if patience.Err() != nil {
			b.t.Fatalf("never saw %s. The page says:\n%s", what, b.text("body"))
		}
	}
}

// picture checks that the page fits a wide and a narrow window, and saves how it looks if -shots asks for that.
func (b *tab) picture(name string) {
	b.t.Helper()
	for _, look := range []struct {
		suffix string
		width  int64
		scheme string
	}{{"-narrow", 380, "light"}, {"-dark", 1280, "dark"}, {"", 1280, "light"}} {
		b.look(look.width, look.scheme)
		if spill := evaluate[int](b, `() => document.documentElement.scrollWidth - document.documentElement.clientWidth`); spill > 0 {
			b.t.Errorf("%s is %d pixels too wide for a window of %d", name, spill, look.width)
		}
		if *shots != "" {
			image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			servetest.Must(b.t, err)
			servetest.Must(b.t, os.WriteFile(filepath.Join(*shots, name+look.suffix+".png"), image, 0o644))
		}
	}
}
