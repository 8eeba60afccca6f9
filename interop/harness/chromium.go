package harness

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// Chromium gives the context in which to open tabs, until the test ends. The browser can resolve only the hosts that are
// given, so that neither a page nor its own errands, such as updates, leave the machine.
func Chromium(t testing.TB, hosts ...string) context.Context {
	rules := strings.Join(append([]string{"MAP * ~NOTFOUND"}, hosts...), ", EXCLUDE ")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.NoSandbox,
		chromedp.Flag("hide-scrollbars", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", rules))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	return allocator
}
