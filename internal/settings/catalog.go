// Package settings knows the name, type, default and valid values of every setting of Apache Kafka 4.4.
//
// The tables were taken from Kafka's ConfigDefs. A row holds, between tabs: the name, the type, the default, the
// valid values (see Definition.Valid) and, for a topic setting, the broker settings that it falls back on.
package settings

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/suggest"
)

var (
	//go:embed tables/broker.tsv
	brokerTable string
	//go:embed tables/topic.tsv
	topicTable string
	//go:embed tables/producer.tsv
	producerTable string
	//go:embed tables/consumer.tsv
	consumerTable string
)

// The catalogs. Broker also has the two features transaction.version and eligible.leader.replicas.version.
var (
	Broker   = parseCatalog("broker", brokerTable)
	Topic    = parseCatalog("topic", topicTable)
	Producer = parseCatalog("producer", producerTable)
	Consumer = parseCatalog("consumer", consumerTable)
)

// Catalog is the settings of one kind of thing. It never changes.
type Catalog struct {
	owner       string
	names       []string
	definitions map[string]Definition
}

func parseCatalog(owner, table string) *Catalog {
	c := &Catalog{owner: owner, definitions: map[string]Definition{}}
	for line := range strings.Lines(table) {
		var row [5]string
		copy(row[:], strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
		c.names = append(c.names, row[0])
		c.definitions[row[0]] = Definition{
			Name: row[0], Type: Type(row[1]), Default: row[2], Valid: row[3], Synonyms: splitList(row[4]),
		}
	}
	return c
}

// Lookup finds a setting by name.
func (c *Catalog) Lookup(name string) (Definition, bool) {
	d, ok := c.definitions[name]
	return d, ok
}

// All lists the settings by name.
func (c *Catalog) All() []Definition {
	all := make([]Definition, len(c.names))
	for i, name := range c.names {
		all[i] = c.definitions[name]
	}
	return all
}

// Check returns an *UnknownError if there is no such setting, or an error that says what is valid if value is not.
func (c *Catalog) Check(name, value string) error {
	d, ok := c.definitions[name]
	if !ok {
		return c.unknown(name)
	}
	return d.check(value)
}

// UnknownError is a name that a catalog lacks.
type UnknownError struct {
	// Owner is the catalog: broker, topic, producer or consumer.
	Owner string
	Name  string
	// Likely is the setting that was probably meant, if any.
	Likely string
	// BelongsTo is another catalog that has Name, if any.
	BelongsTo string
}

func (e *UnknownError) Error() string {
	text := fmt.Sprintf("unknown %s setting %.100q", e.Owner, e.Name)
	if e.BelongsTo != "" {
		text += fmt.Sprintf(" (it is a %s setting)", e.BelongsTo)
	}
	if e.Likely != "" {
		text += fmt.Sprintf("; did you mean %q?", e.Likely)
	}
	return text
}

func (c *Catalog) unknown(name string) *UnknownError {
	e := &UnknownError{Owner: c.owner, Name: name}
	for _, other := range []*Catalog{Producer, Consumer, Topic, Broker} {
		if _, ok := other.definitions[name]; ok {
			e.BelongsTo, e.Likely = other.owner, c.counterpart(name)
			return e
		}
	}
	e.Likely, _ = suggest.Closest(name, c.names)
	return e
}

// counterpart is this catalog's name for a setting that topics and brokers call differently.
func (c *Catalog) counterpart(name string) string {
	for _, d := range Topic.All() {
		switch {
		case c == Broker && d.Name == name && len(d.Synonyms) > 0:
			return d.Synonyms[0]
		case c == Topic && slices.Contains(d.Synonyms, name):
			return d.Name
		}
	}
	return ""
}
