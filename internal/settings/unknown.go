package settings

import (
	"fmt"
	"strings"

	"github.com/brokerlab/brokerlab/internal/suggest"
)

// UnknownError is a name that a catalog lacks.
type UnknownError struct {
	// Owner is the catalog: broker, topic, group, producer or consumer.
	Owner string
	Name  string
	// Likely is the setting that was probably meant, if any.
	Likely string
	// Remark says what the name is instead, if that is known.
	Remark string
}

func (e *UnknownError) Error() string {
	text := fmt.Sprintf("unknown %s setting %.100q", e.Owner, e.Name)
	if e.Remark != "" {
		text += " (" + e.Remark + ")"
	}
	if e.Likely != "" {
		text += fmt.Sprintf("; did you mean %q?", e.Likely)
	}
	return text
}

func (c *Catalog) unknown(name string) *UnknownError {
	e := &UnknownError{Owner: c.owner, Name: name}
	other := catalogOf(name)
	switch _, forListener := ofListener(name); {
	case other == c:
		e.Remark = "it can be set only on a running broker"
	case other != nil:
		e.Remark, e.Likely = "it is a "+other.owner+" setting", c.counterpart(name)
	case forListener:
		e.Remark = "it cannot be set for a single listener"
	case strings.HasPrefix(name, "confluent."):
		e.Remark = "it is Confluent's, and not Apache Kafka's"
	default:
		e.Likely, _ = suggest.ClosestDotted(name, c.names)
	}
	return e
}

func catalogOf(name string) *Catalog {
	for _, c := range []*Catalog{Producer, Consumer, Topic, Broker} {
		if _, ok := c.definitions[name]; ok {
			return c
		}
	}
	return nil
}

// counterpart is this catalog's name for a setting that topics and brokers call differently.
func (c *Catalog) counterpart(name string) string {
	if synonyms := Topic.definitions[name].Synonyms; c == Broker && len(synonyms) > 0 {
		return synonyms[0]
	}
	if d, ok := TopicSettingOf(name); c == Topic && ok {
		return d.Name
	}
	return ""
}
