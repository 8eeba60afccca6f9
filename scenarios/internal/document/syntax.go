package document

import (
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
)

// slips are the common ways to mistype a line, for which the parser's own words are little help.
var slips = []struct {
	line *regexp.Regexp
	fix  string
}{
	{regexp.MustCompile(`^ *\t`), "a tab cannot indent; use spaces"},
	{regexp.MustCompile(`\x{A0}`), "this line has a no-break space; use a plain one"},
	{regexp.MustCompile(`^[ -]*[\w.-]+:\S`), "put a space after the colon"},
	{regexp.MustCompile(`^[ -]*[\w.-]+ *=`), `write "key: value", not "key=value"`},
	{regexp.MustCompile(`^[ -]*[\w.-]+: [^\[{"'#]*: `), `put quotes around a value that has ": " in it`},
}

func (b *builder) syntaxError(text string, err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return b.origin(0).Errorf("not valid YAML: %w", err)
	}
	line, message := syntax.GetToken().Position.Line, syntax.GetMessage()
	if lines := strings.Split(text, "\n"); 1 <= line && line <= len(lines) {
		for _, slip := range slips {
			if slip.line.MatchString(lines[line-1]) {
				message = slip.fix
				break
			}
		}
	}
	return b.origin(line).Errorf("not valid YAML: %s", message)
}
