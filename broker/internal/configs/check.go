package configs

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// CheckDynamic says why a running broker cannot take a setting, if it cannot.
func CheckDynamic(name, value string) error {
	if isThrottleRate(name) {
		if rate, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64); err != nil || rate < 0 {
			return fmt.Errorf("%s must be a whole number of bytes a second, at least 0, not %.100q", name, value)
		}
		return nil
	}
	if _, known := settings.Broker.Lookup(name); known && !isDynamic(name) {
		return errors.New("Cannot update these configs dynamically: [" + name + "]")
	}
	return settings.Broker.Check(name, value)
}

// CheckTopic says why a topic cannot take a setting, if it cannot.
func CheckTopic(name, value string) error {
	if err := settings.Topic.Check(name, value); err != nil {
		return err
	}
	if value = strings.TrimSpace(value); !strings.HasSuffix(name, ".throttled.replicas") || value == "*" {
		return nil
	}
	for _, replica := range SplitList(value) {
		if partition, broker, _ := strings.Cut(replica, ":"); !isID(partition) || !isID(broker) {
			return fmt.Errorf("%s must be the literal '*' or a list of replicas in the following format: "+
				"[partitionId]:[brokerId],[partitionId]:[brokerId],... (%.100q is neither)", name, replica)
		}
	}
	return nil
}

func isID(text string) bool {
	_, err := strconv.ParseUint(text, 10, 31)
	return err == nil
}

// SplitList is the items of a list that are not empty.
func SplitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
