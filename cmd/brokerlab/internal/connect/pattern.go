package connect

import "regexp"

// Pattern compiles a flag's regular expression so that it matches whole names, as Java's do.
func Pattern(flag, expression string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(expression); err != nil {
		return nil, Invalidf("%s: %w", flag, err)
	}
	return regexp.Compile("^(?:" + expression + ")$")
}
