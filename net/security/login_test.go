package security_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/security"
)

const awkward = `s3cret "\ ;=,é`

var mechanisms = []string{security.Plain, security.ScramSHA256, security.ScramSHA512}

// verifiers know ann, under every mechanism.
func verifiers() func(mechanism string) security.Verifier {
	listener := must(security.ParseListener("L", security.SASLPlaintext, settings.Broker.Values(config{
		"sasl.enabled.mechanisms":                strings.Join(mechanisms, ","),
		"listener.name.l.plain.sasl.jaas.config": strings.Replace(security.JAAS(security.Plain, "-", awkward), "password", "user_ann", 1),
	})))
	known := security.CredentialsOf([]security.SaltedPassword{
		must(security.Salt("ann", security.ScramSHA256, awkward, security.MinIterations)), must(security.Salt("ann", security.ScramSHA512, awkward, security.MinIterations)),
	})
	return func(mechanism string) security.Verifier { return listener.Verifier(mechanism, known) }
}

func clientOf(mechanism, jaas string) (*security.Client, error) {
	return security.ParseClient(config{"security.protocol": "sasl_plaintext", "sasl.mechanism": mechanism, "sasl.jaas.config": jaas})
}

// logIn returns the user, or why there is none.
func logIn(verify security.Verifier, mechanism, jaas string) (user string) {
	client, err := clientOf(mechanism, jaas)
	if err != nil {
		return err.Error()
	}
	var token, answer []byte
	for prove := client.Prover(); err == nil; answer, user, err = verify(token) {
		if token, err = prove(answer); token == nil {
			break
		}
	}
	return fmt.Sprint(user, " ", err)
}

func TestOnlyTheRightPasswordLogsIn(t *testing.T) {
	verifier := verifiers()
	for _, m := range mechanisms {
		wantText(t, logIn(verifier(m), m, security.JAAS(m, "ann", awkward)), "ann <nil>")
		wrong := logIn(verifier(m), m, security.JAAS(m, "ann", awkward+"x"))
		wantText(t, wrong, " Authentication failed")
		wantText(t, logIn(verifier(m), m, security.JAAS(m, "bob", awkward)), wrong)
	}
}

func TestJAASAsPeopleWriteIt(t *testing.T) {
	const module, password = "org.apache.kafka.common.security.plain.PlainLoginModule", `s3cret "\\ ;=,é`
	verifier := verifiers()
	for jaas, want := range map[string]string{
		module + " REQUIRED\n\tusername = ann /* who */ password='" + password + "' ; // the end": "ann <nil>",
		module + " required username=ann password='s3cret'":                                       "closing semicolon",
		module + " required username=ann password=\"s3cret;":                                      "after 1 options",
		module + " required username=ann;":                                                        "needs a username and a password",
		module + " required username=ann password=s3cret tokenauth=true;":                         "delegation token",
		"com.sun.security.auth.module.Krb5LoginModule required password=s3cret;":                  "names com.sun.security.auth.module.Krb5LoginModule",
		"s3cret": "must read as in",
	} {
		wantText(t, logIn(verifier(security.Plain), security.Plain, jaas), want)
	}
	wantText(t, logIn(nil, "GSSAPI", ""), "Kerberos")
	wantText(t, logIn(nil, "OAUTHBEARER", ""), "names OAUTHBEARER")
}

func FuzzJAAS(f *testing.F) {
	f.Add(security.JAAS(security.Plain, "ann", "x"), awkward)
	f.Fuzz(func(t *testing.T, text, password string) {
		_, _ = clientOf(security.Plain, text)
		if password == "" || !utf8.ValidString(password) {
			return
		}
		token := must(must(clientOf(security.Plain, security.JAAS(security.Plain, "ann", password))).Prover()(nil))
		if string(token) != "\x00ann\x00"+password {
			t.Errorf("%q became %q", password, token)
		}
	})
}

// FuzzTokens holds that nobody logs in without the password.
func FuzzTokens(f *testing.F) {
	f.Add("\x00ann\x00guess", "")
	f.Add("n,,n=ann,r=abc", "c=biws,r=abc,p=AAAA")
	f.Add("n,a=ann,n=ann,r=abc,x=y", "c=biws,r=,p=")
	verifier := verifiers()
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, m := range mechanisms {
			verify := verifier(m)
			for _, token := range []string{first, second} {
				if _, user, err := verify([]byte(token)); user != "" && !strings.Contains(token, awkward) {
					t.Fatalf("%s let %s in", m, user)
				} else if err != nil {
					break
				}
			}
		}
	})
}
