package security

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	jaasComment = `(?:\s|//[^\n]*|/\*(?s:.*?)\*/)*`
	jaasValue   = `"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|([^\s;"'=]+)`
	jaasModule  = regexp.MustCompile(`^` + jaasComment + `([\w.$]+)\s+(?i:required|requisite|sufficient|optional)\b`)
	jaasOption  = regexp.MustCompile(`^` + jaasComment + `(?:` + jaasValue + `)\s*=\s*(?:` + jaasValue + `)`)
	jaasEnd     = regexp.MustCompile(`^` + jaasComment + `;` + jaasComment + `$`)
	jaasEscape  = regexp.MustCompile(`\\(.)`)
)

// parseJAAS returns the options in a value of sasl.jaas.config. Its errors repeat none of the text but the module's name.
func parseJAAS(text string) (map[string]string, error) {
	module := jaasModule.FindStringSubmatch(text)
	if module == nil {
		return nil, errors.New(`sasl.jaas.config must read as in: ` + JAAS(Plain, "NAME", "PASSWORD"))
	}
	if !strings.HasSuffix(module[1], ".PlainLoginModule") && !strings.HasSuffix(module[1], ".ScramLoginModule") {
		return nil, fmt.Errorf("sasl.jaas.config names %.200s, and brokerlab has only PlainLoginModule and ScramLoginModule", module[1])
	}
	options := map[string]string{}
	unquote := func(forms []string) string { return jaasEscape.ReplaceAllString(forms[0]+forms[1], "$1") + forms[2] }
	for text = text[len(module[0]):]; !jaasEnd.MatchString(text); {
		option := jaasOption.FindStringSubmatch(text)
		if option == nil {
			return nil, fmt.Errorf(`sasl.jaas.config: after %d options, there is neither another NAME="VALUE" nor the closing semicolon`, len(options))
		}
		options[unquote(option[1:4])], text = unquote(option[4:7]), text[len(option[0]):]
	}
	if strings.EqualFold(options["tokenauth"], "true") {
		return nil, errors.New("sasl.jaas.config asks for a delegation token, and brokerlab has none")
	}
	return options, nil
}

// JAAS is the value of sasl.jaas.config for a user.
func JAAS(mechanism, user, password string) string {
	module := "scram.ScramLoginModule"
	if mechanism == Plain {
		module = "plain.PlainLoginModule"
	}
	return fmt.Sprintf(`org.apache.kafka.common.security.%s required username="%s" password="%s";`, module, quoteJAAS(user), quoteJAAS(password))
}

var quoteJAAS = strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
