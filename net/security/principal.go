package security

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// principalRule is one of ssl.principal.mapping.rules. Without a pattern it is DEFAULT, which keeps the name.
type principalRule struct {
	pattern     *regexp.Regexp
	replacement string
	letterCase  string
}

var (
	ruleSyntax    = regexp.MustCompile(`^\s*(?:DEFAULT|RULE:((?:\\.|[^\\/])*)/((?:\\.|[^\\/])*)/([LU]?))\s*(?:,|$)`)
	javaReference = regexp.MustCompile(`\$\d|\\.`)
)

func parsePrincipalRules(text string) (rules []principalRule, err error) {
	for strings.TrimSpace(text) != "" {
		match := ruleSyntax.FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("ssl.principal.mapping.rules: %.100q is neither DEFAULT nor RULE:PATTERN/REPLACEMENT/[LU]", text)
		}
		rule := principalRule{letterCase: match[3], replacement: javaReference.ReplaceAllStringFunc(match[2], func(part string) string {
			if part[0] == '$' {
				return "${" + part[1:] + "}"
			}
			return strings.ReplaceAll(part[1:], "$", "$$")
		})}
		if strings.Contains(match[0], "RULE:") {
			if rule.pattern, err = regexp.Compile("^(?:" + match[1] + ")$"); err != nil {
				return nil, fmt.Errorf("ssl.principal.mapping.rules: %w", err)
			}
		}
		rules, text = append(rules, rule), text[len(match[0]):]
	}
	return rules, nil
}

// UserOf is the user that a client's certificate stands for.
func (l *Listener) UserOf(certificate *x509.Certificate) (string, error) {
	name := distinguishedName(certificate)
	for _, rule := range l.principalRules {
		if rule.pattern == nil {
			return name, nil
		}
		if !rule.pattern.MatchString(name) {
			continue
		}
		switch name = rule.pattern.ReplaceAllString(name, rule.replacement); rule.letterCase {
		case "L":
			return strings.ToLower(name), nil
		case "U":
			return strings.ToUpper(name), nil
		}
		return name, nil
	}
	return "", fmt.Errorf("none of ssl.principal.mapping.rules applies to %.200q", name)
}

// keywords are the attributes that RFC 2253 names. Java writes any other as its number, with its value in hexadecimal.
var keywords = map[string]string{
	"2.5.4.3": "CN", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "STREET", "2.5.4.10": "O", "2.5.4.11": "OU",
	"0.9.2342.19200300.100.1.1": "UID", "0.9.2342.19200300.100.1.25": "DC",
}

// distinguishedName is the subject as Java prints it, which is how people have it in their ACLs.
func distinguishedName(certificate *x509.Certificate) string {
	type attribute struct {
		Type  asn1.ObjectIdentifier
		Value asn1.RawValue
	}
	type attributeSET []attribute // The name's ending tells asn1 that it is a set.
	var subject []attributeSET
	_, _ = asn1.Unmarshal(certificate.RawSubject, &subject) // It was parsed with the certificate.
	var names []string
	for _, set := range slices.Backward(subject) {
		var parts []string
		for _, a := range set {
			var text string
			if _, err := asn1.Unmarshal(a.Value.FullBytes, &text); err != nil || keywords[a.Type.String()] == "" {
				parts = append(parts, fmt.Sprintf("%s=#%x", a.Type, a.Value.FullBytes))
			} else {
				escaped := strings.TrimPrefix(pkix.Name{CommonName: text}.String(), "CN=")
				parts = append(parts, keywords[a.Type.String()]+"="+strings.ReplaceAll(escaped, "=", `\=`))
			}
		}
		names = append(names, strings.Join(parts, "+"))
	}
	return strings.Join(names, ",")
}
