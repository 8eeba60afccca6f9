package security

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/xdg-go/scram"
)

// The SASL mechanisms.
const (
	Plain       = "PLAIN"
	ScramSHA256 = "SCRAM-SHA-256"
	ScramSHA512 = "SCRAM-SHA-512"
)

// Kafka's bounds on a credential's iterations.
const (
	MinIterations = 4096
	MaxIterations = 16384
)

// ScramMechanisms has each mechanism at its number in Kafka's protocol.
var ScramMechanisms = [...]string{1: ScramSHA256, 2: ScramSHA512}

var scramHashes = map[string]scram.HashGeneratorFcn{ScramSHA256: scram.SHA256, ScramSHA512: scram.SHA512}

// Credential is what a server keeps of a SCRAM password. It can check a login, and cannot make one.
type Credential struct {
	Salt       []byte `json:"salt"`
	StoredKey  []byte `json:"stored_key"`
	ServerKey  []byte `json:"server_key"`
	Iterations int32  `json:"iterations"`
}

// SaltedPassword is a password as an administrator sends it, which is as good as the password to whoever has it.
type SaltedPassword struct {
	User, Mechanism string
	Salt, Salted    []byte
	Iterations      int32
}

// Salt prepares a password for one of the SCRAM mechanisms, under a new salt. As in Kafka, it is not normalized.
func Salt(user, mechanism, password string, iterations int32) (SaltedPassword, error) {
	hash, salt := scramHashes[mechanism], []byte(rand.Text())
	salted, err := pbkdf2.Key(hash, password, salt, int(iterations), hash().Size())
	return SaltedPassword{user, mechanism, salt, salted, iterations}, err
}

// Upsertion is the password as AlterUserScramCredentials takes it.
func (p SaltedPassword) Upsertion() kmsg.AlterUserSCRAMCredentialsRequestUpsertion {
	return kmsg.AlterUserSCRAMCredentialsRequestUpsertion{
		Name: p.User, Mechanism: int8(slices.Index(ScramMechanisms[:], p.Mechanism)), Iterations: p.Iterations, Salt: p.Salt, SaltedPassword: p.Salted,
	}
}

// Credential derives the keys of RFC 5802, which the library derives only from the password itself.
func (p SaltedPassword) Credential() Credential {
	hash := scramHashes[p.Mechanism]
	key := func(name string) []byte {
		mac := hmac.New(hash, p.Salted)
		mac.Write([]byte(name))
		return mac.Sum(nil)
	}
	stored := hash()
	stored.Write(key("Client Key"))
	return Credential{Salt: p.Salt, StoredKey: stored.Sum(nil), ServerKey: key("Server Key"), Iterations: p.Iterations}
}

// ParseSalted reads a user's password as Kafka's tools take it: MECHANISM=[password=TEXT,iterations=N]. The brackets may
// also have name=USER, and salt and saltedpassword, in base64, in place of the password. Its errors repeat no value.
func ParseSalted(mechanism, fields string) (p SaltedPassword, err error) {
	given := map[string]string{"iterations": strconv.Itoa(MinIterations)}
	for rest := strings.TrimSpace(fields); rest != ""; {
		match := scramField.FindStringSubmatchIndex(rest)
		if match == nil {
			return p, fmt.Errorf("%s takes name, password, iterations, salt and saltedpassword, as in %[1]s=[password=TEXT]", mechanism)
		}
		name, end := rest[match[2]:match[3]], len(rest)
		if next := nextScramField.FindStringIndex(rest); next != nil {
			end = next[0]
		}
		given[name], rest = strings.Trim(rest[match[1]:end], `"`), rest[min(end+1, len(rest)):]
	}
	iterations, _ := strconv.Atoi(given["iterations"])
	switch {
	case scramHashes[mechanism] == nil:
		return p, errors.New("a password is for SCRAM-SHA-256 or SCRAM-SHA-512, as in SCRAM-SHA-512=[password=TEXT]")
	case iterations < MinIterations || iterations > MaxIterations:
		return p, fmt.Errorf("%s takes from %d to %d iterations", mechanism, MinIterations, MaxIterations)
	case given["password"] != "":
		return Salt(given["name"], mechanism, given["password"], int32(iterations))
	}
	salt, badSalt := base64.StdEncoding.DecodeString(given["salt"])
	salted, badSalted := base64.StdEncoding.DecodeString(given["saltedpassword"])
	if badSalt != nil || badSalted != nil || len(salt) == 0 || len(salted) != scramHashes[mechanism]().Size() {
		return p, fmt.Errorf("%s needs a password, or else a salt and a saltedpassword in base64", mechanism)
	}
	return SaltedPassword{given["name"], mechanism, salt, salted, int32(iterations)}, nil
}

const scramFieldName = `\s*(name|password|iterations|salt|saltedpassword)=`

var scramField, nextScramField = regexp.MustCompile(`^` + scramFieldName), regexp.MustCompile(`,` + scramFieldName)
