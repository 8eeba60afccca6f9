// Lists what a reader could not read on the page, with everything unfolded.
() => {
  const problems = [];
  const all = (selector, within = document) => [...within.querySelectorAll(selector)].filter((e) => e.getClientRects().length > 0);
  const say = (what, e) => problems.push(`${what}: "${e.textContent.trim().slice(0, 40)}"`);
  const width = document.documentElement.clientWidth;
  const unfold = (open) => document.querySelectorAll("details").forEach((e) => (e.open = open));
  unfold(true);

  for (const e of all("html, .card")) {
    if (e.scrollWidth > e.clientWidth + 1) say(`scrolls sideways by ${e.scrollWidth - e.clientWidth} px`, e.querySelector("h1, h3, th") ?? e);
  }
  for (const e of all("td, svg text")) {
    const box = e.getBoundingClientRect();
    if (box.left < 0 || box.right > width) say("off screen", e);
  }
  for (const e of all("td")) {
    const head = e.closest("table").querySelector("th");
    if (head && head.getClientRects().length === 0 && /^[\d,.]+( m?s)?$/.test(e.textContent) && !/^"\w/.test(getComputedStyle(e, "::before").content)) {
      say("a figure with no heading", e);
    }
  }

  for (const plot of all("figure, svg").filter((e) => !e.parentElement.closest("figure, svg"))) {
    const drawn = [];
    for (const label of all("text, span, figcaption", plot)) {
      const matrix = label.getScreenCTM?.();
      const size = parseFloat(getComputedStyle(label).fontSize) * (matrix ? Math.hypot(matrix.a, matrix.b) : 1);
      if (size < 10.9) say(`a label of ${size.toFixed(1)} px`, label);
      const range = document.createRange();
      range.selectNodeContents(label);
      const box = (matrix ? label : range).getBoundingClientRect();
      const shared = (other, from, to) => Math.min(box[to], other[to]) - Math.max(box[from], other[from]);
      if (drawn.some((other) => shared(other, "left", "right") > 1 && shared(other, "top", "bottom") > 2)) say("overlaps another label", label);
      drawn.push(box);
    }
  }

  for (const heading of all("h1, h2, h3, th, td:first-child")) {
    const texts = document.createTreeWalker(heading, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      for (const word of texts.currentNode.data.matchAll(/[A-Za-z]{2,20}/g)) {
        const range = document.createRange();
        range.setStart(texts.currentNode, word.index);
        range.setEnd(texts.currentNode, word.index + word[0].length);
        if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) say(`"${word[0]}" breaks`, heading);
      }
    }
  }

  const timelines = all(".timeline svg line.end").map((line) => Math.round(line.getBoundingClientRect().left));
  if (new Set(timelines).size > 1) problems.push(`the plots have the end of the workload at ${timelines}`);
  if (document.scripts.length > 0) problems.push("it has a script");
  unfold(false);
  return problems;
}
