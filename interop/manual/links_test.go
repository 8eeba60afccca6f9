package manual

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced  = regexp.MustCompile("(?s)```.*?```")
	code    = regexp.MustCompile("`[^`\n]*`")
	link    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// notInAnchor is what GitHub drops of a heading.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	citedPage   = regexp.MustCompile(`\bdocs/[a-z/-]+\.md\b`)
)

// Links to other sites are not followed, since the tests must pass without a network.
func TestEveryLinkLeadsSomewhere(t *testing.T) {
	followed := 0
	for _, page := range files(t, "*.md") {
		for _, target := range linksOf(t, page) {
			followed++
			file, anchor, _ := strings.Cut(target, "#")
			if _, err := os.Stat(path.Join(checkout, file)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, file)
			} else if anchor != "" && !slices.Contains(anchorsOf(t, file), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, target)
			}
		}
	}
	if followed == 0 {
		t.Error("found no link")
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	listed := linksOf(t, "docs/README.md")
	for _, page := range files(t, "docs/*/*.md") {
		if !slices.Contains(listed, page) {
			t.Errorf("docs/README.md does not list %s", page)
		}
	}
}

func TestTheCodeCitesPagesThatExist(t *testing.T) {
	for _, file := range files(t, "*.go", "*.yaml", "*.yml", "*.py", "*.java", "*.sh", "*.tmpl", "Makefile") {
		for _, page := range citedPage.FindAllString(read(t, file), -1) {
			if _, err := os.Stat(path.Join(checkout, page)); err != nil {
				t.Errorf("%s cites %s, which does not exist", file, page)
			}
		}
	}
}

// linksOf gives each as a path from the checkout, with any anchor.
func linksOf(t *testing.T, page string) (targets []string) {
	prose := code.ReplaceAllString(fenced.ReplaceAllString(read(t, page), ""), "")
	for _, found := range link.FindAllStringSubmatch(prose, -1) {
		switch target := found[1]; {
		case strings.HasPrefix(target, "#"):
			targets = append(targets, page+target)
		case !strings.HasPrefix(target, "https://"):
			targets = append(targets, path.Join(path.Dir(page), target))
		}
	}
	return targets
}

func anchorsOf(t *testing.T, page string) (anchors []string) {
	for _, found := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return anchors
}
