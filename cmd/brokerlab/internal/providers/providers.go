// Package providers replaces ${PROVIDER:KEY} and ${PROVIDER:PATH:KEY} in a server.properties, as Kafka's
// EnvVarConfigProvider and FileConfigProvider do (KIP-421).
package providers

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/propfile"
	"github.com/brokerlab/brokerlab/internal/settings"
)

const (
	listSetting = "config.providers"
	envClass    = "org.apache.kafka.common.config.provider.EnvVarConfigProvider"
	fileClass   = "org.apache.kafka.common.config.provider.FileConfigProvider"
)

var reference = regexp.MustCompile(`\$\{([^}:]*):(?:([^}:]*):)?([^}]*)\}`)

// Resolve replaces the references in the settings that a node acts on, and takes the providers' own lines out. A
// setting that has no effect is left as it is unless its type needs the value, so no secret is read in vain.
func Resolve(given map[string]string) error {
	r := resolver{given: maps.Clone(given), files: map[string]map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if strings.HasPrefix(name, listSetting+".") {
			delete(given, name)
		}
		d, known := settings.Broker.Lookup(name)
		if !known || !d.Is(settings.Effective|settings.Access) && settings.Broker.Check(name, given[name]) == nil {
			continue
		}
		var failure error
		given[name] = strings.TrimSpace(reference.ReplaceAllStringFunc(given[name], func(text string) string {
			parts := reference.FindStringSubmatch(text)
			value, err := r.lookUp(parts[1], parts[2], parts[3])
			if err != nil && failure == nil {
				failure = fmt.Errorf("%s: %.200s: %w", name, text, err)
			}
			return value
		}))
		if failure != nil {
			return failure
		}
	}
	return nil
}

type resolver struct {
	given map[string]string
	// files holds each file that has been read, by its path.
	files map[string]map[string]string
}

func (r resolver) lookUp(provider, path, key string) (string, error) {
	prefix := listSetting + "." + provider + "."
	if !slices.Contains(settings.Broker.Values(r.given).List(listSetting), provider) {
		return "", fmt.Errorf("%s does not list %.60q: add it there, and set %.100sclass to %s or %s", listSetting, provider, prefix, envClass, fileClass)
	}
	switch class := r.given[prefix+"class"]; {
	case class == fileClass:
		return r.fromFile(path, key, settings.Items(r.given[prefix+"param.allowed.paths"]))
	case class != envClass:
		return "", fmt.Errorf("%.100sclass is %.200q, and brokerlab has only %s and %s", prefix, class, envClass, fileClass)
	case path != "":
		return "", errors.New("an environment variable has no path")
	}
	if pattern, ok := r.given[prefix+"param.allowlist.pattern"]; ok {
		if allowed, err := regexp.MatchString("^(?:"+pattern+")$", key); err != nil {
			return "", fmt.Errorf("allowlist.pattern: %w", err)
		} else if !allowed {
			return "", errors.New("allowlist.pattern does not allow that variable")
		}
	}
	value, ok := os.LookupEnv(key)
	if !ok {
		return "", errors.New("that environment variable is not set")
	}
	return value, nil
}

func (r resolver) fromFile(path, key string, allowedPaths []string) (_ string, err error) {
	holdsPath := func(allowed string) bool {
		within, err := filepath.Rel(allowed, path)
		return err == nil && filepath.IsLocal(within)
	}
	if len(allowedPaths) > 0 && !slices.ContainsFunc(allowedPaths, holdsPath) {
		return "", errors.New("allowed.paths does not allow that file")
	}
	if r.files[path] == nil {
		if r.files[path], err = propfile.Read(path); err != nil {
			return "", err
		}
	}
	value, ok := r.files[path][key]
	if !ok {
		return "", errors.New("the file has no such key")
	}
	return value, nil
}
