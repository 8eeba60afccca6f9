package browser

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// What a person does in a tab: read, press and type, with real mouse and key events.

func (b *tab) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `(selector) => [...document.querySelectorAll(selector)].map((found) => found.innerText).join('\n')`, selector)
}

func (b *tab) has(selector string) bool {
	b.t.Helper()
	return evaluate[bool](b, `(selector) => document.querySelector(selector) !== null`, selector)
}

func (b *tab) see(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%q in %s", text, selector), func() bool { return strings.Contains(b.text(selector), text) })
}

// column is a table's cells under a title, from the top.
func (b *tab) column(title string) []string {
	b.t.Helper()
	return evaluate[[]string](b, `(title) => [...document.querySelectorAll('td')].filter((cell) => cell.dataset.label === title).map((cell) => cell.innerText.trim())`, title)
}

// seeColumn waits until a column's cells, joined by spaces, are as wanted.
func (b *tab) seeColumn(title, want string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%q under %s", want, title), func() bool { return strings.Join(b.column(title), " ") == want })
}

// figure is one of a page's large numbers.
func (b *tab) figure(label string) string {
	b.t.Helper()
	return evaluate[string](b, `(label) => [...document.querySelectorAll('dt')].find((term) => term.innerText === label)?.nextSibling.innerText ?? ''`, label)
}

// number reads "1,234". It is -1 for anything else.
func number(text string) int {
	value, err := strconv.Atoi(strings.ReplaceAll(text, ",", ""))
	if err != nil {
		return -1
	}
	return value
}

// press clicks the button, link or label of that name, once it is enabled and nothing covers it.
func (b *tab) press(name string) {
	b.t.Helper()
	var point []float64
	b.until(fmt.Sprintf("something to press called %q", name), func() bool {
		point = evaluate[[]float64](b, `async (name) => {
			const scope = document.querySelector('dialog') ?? document;
			const found = [...scope.querySelectorAll('button, a, label')].find((one) => (one.ariaLabel ?? one.innerText.trim()) === name && !one.ariaDisabled);
			if (!found) return [];
			found.scrollIntoView({ block: 'center' });
			// A menu follows its button only when the next frame is drawn.
			await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
			const [box] = found.getClientRects();
			if (!box) return [];
			const { x, y, width, height } = box;
			const middle = [x + width / 2, y + height / 2];
			return found.contains(document.elementFromPoint(...middle)) ? middle : [];
		}`, name)
		return len(point) == 2
	})
	b.do(chromedp.MouseClickXY(point[0], point[1]))
}

func (b *tab) focus(selector string) {
	b.t.Helper()
	b.until(selector, func() bool { return b.has(selector) })
	evaluate[chromedp.Void](b, `(selector) => { const field = document.querySelector(selector); field.focus(); field.select?.(); }`, selector)
}

// fill types over what a field holds.
func (b *tab) fill(selector, text string) {
	b.t.Helper()
	b.focus(selector)
	b.do(chromedp.KeyEvent(text))
}

// makeFaultsLast chooses "until undone", the last of the durations.
func (b *tab) makeFaultsLast() {
	b.t.Helper()
	b.fill("[name=duration]", kb.End)
}

// inject fills in the form for any fault. Keys alternate with their values, and a checkbox's value is a space.
func (b *tab) inject(verb, who string, keys ...string) {
	b.t.Helper()
	b.press("Inject a fault…")
	b.fill("[name=verb]", verb)
	b.until("the verb "+verb, func() bool { return b.value("[name=verb]") == verb })
	b.fill("[name=who]", who)
	for pair := range slices.Chunk(keys, 2) {
		b.fill("dialog [name="+pair[0]+"]", pair[1])
	}
	b.press("Inject")
}

func (b *tab) seeNo(selector string) {
	b.t.Helper()
	b.until("the end of "+selector, func() bool { return !b.has(selector) })
}

func (b *tab) seeFigure(label, want string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%q under %s", want, label), func() bool { return b.figure(label) == want })
}

// value is what a field holds.
func (b *tab) value(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `(selector) => document.querySelector(selector).value`, selector)
}

func (b *tab) createTopic(name string, partitions, replicas int) {
	b.t.Helper()
	b.press("Topics")
	b.press("Create topic")
	b.fill("[name=name]", name)
	b.fill("[name=partitions]", strconv.Itoa(partitions))
	b.fill("[name=replicas]", strconv.Itoa(replicas))
	b.press("Create")
	b.see("h1", "Topics / "+name)
}
