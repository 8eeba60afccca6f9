package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/magiconair/properties"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/tcp"
)

const (
	defaultServeAddr   = "127.0.0.1:9092"
	defaultServeDir    = "brokerlab-data"
	maxPropertiesBytes = 1 << 20
)

// nodeProperties gathers a node's properties from serve's arguments, which name one file or none.
func nodeProperties(args, overrides []string) (map[string]string, error) {
	given, err := parseOverrides(overrides)
	if err != nil {
		return nil, err
	}
	if len(args) == 0 {
		return soleNodeProperties(given)
	}
	merged, err := readProperties(args[0])
	if err != nil {
		return nil, err
	}
	maps.Copy(merged, given)
	return merged, nil
}

// dataDir is the folder named by properties that broker.ParseConfig has accepted.
func dataDir(given map[string]string) string {
	values := settings.Broker.Values(given)
	return slices.Concat(values.List("log.dirs"), values.List("log.dir"))[0]
}

func parseOverrides(overrides []string) (map[string]string, error) {
	given := map[string]string{}
	for _, override := range overrides {
		key, value, ok := strings.Cut(override, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, fmt.Errorf("--override takes KEY=VALUE, not %.100q", override)
		}
		given[key] = strings.TrimSpace(value)
	}
	return given, nil
}

// readProperties reads a Java properties file. As in Kafka, ${...} is plain text and values are trimmed.
func readProperties(path string) (map[string]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxPropertiesBytes+1))
	if err != nil {
		return nil, err
	}
	values, err := parseProperties(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return values, nil
}

func parseProperties(text []byte) (map[string]string, error) {
	if len(text) > maxPropertiesBytes {
		return nil, fmt.Errorf("a properties file may have at most %d bytes", maxPropertiesBytes)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("this is not UTF-8 text; if it is UTF-16, save it as UTF-8")
	}
	text = bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	loaded, err := loader.LoadBytes(text)
	if err != nil {
		return nil, err
	}
	values := loaded.Map()
	for key, value := range values {
		values[key] = strings.TrimSpace(value)
	}
	return values, nil
}

// soleNodeProperties fills in whatever given lacks to make a one-node cluster.
func soleNodeProperties(given map[string]string) (map[string]string, error) {
	all := cluster.InternalTopicDefaults(1)
	all["node.id"] = "1"
	all["process.roles"] = "broker,controller"
	all["listeners"] = "PLAINTEXT://" + defaultServeAddr
	all["controller.listener.names"] = "CONTROLLER"
	all["log.dirs"] = cmp.Or(given["log.dir"], defaultServeDir)
	maps.Copy(all, given)

	prefix := all["controller.listener.names"] + "://"
	listeners := strings.Split(strings.ReplaceAll(all["listeners"], " ", ""), ",")
	i := slices.IndexFunc(listeners, func(listener string) bool { return strings.HasPrefix(listener, prefix) })
	if i < 0 {
		addrs, err := tcp.FreeAddrs(1)
		if err != nil {
			return nil, err
		}
		i, listeners = len(listeners), append(listeners, prefix+addrs[0])
		all["listeners"] = strings.Join(listeners, ",")
	}
	if all["controller.quorum.voters"] == "" && all["controller.quorum.bootstrap.servers"] == "" {
		addr := strings.TrimPrefix(listeners[i], prefix)
		if strings.HasPrefix(addr, ":") {
			addr = "127.0.0.1" + addr
		}
		all["controller.quorum.voters"] = all["node.id"] + "@" + addr
	}
	return all, nil
}
