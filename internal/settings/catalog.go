// Package settings is the one catalog of Apache Kafka 4.4's settings, and of what brokerlab does with each.
//
// A setting is a row of a table, whose columns are the fields of [Definition], between tabs. Names, types and defaults
// were taken from Kafka's ConfigDefs. So were the valid values, which are narrower where Kafka takes a value that
// nothing can work under. To make a setting work, read it through [Values] and give its row the trait "effective".
package settings

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
)

var (
	//go:embed tables/broker.tsv
	brokerTable string
	//go:embed tables/topic.tsv
	topicTable string
	//go:embed tables/group.tsv
	groupTable string
	//go:embed tables/producer.tsv
	producerTable string
	//go:embed tables/consumer.tsv
	consumerTable string
)

// The catalogs. Broker also has the [Features] that can change.
var (
	Broker   = parseCatalog("broker", brokerTable)
	Topic    = parseCatalog("topic", topicTable)
	Group    = parseCatalog("group", groupTable)
	Producer = parseCatalog("producer", producerTable)
	Consumer = parseCatalog("consumer", consumerTable)
)

// StandardAuthorizer is the one authorizer.class.name that a broker has.
const StandardAuthorizer = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"

// Catalog is the settings of one kind of thing. It never changes.
type Catalog struct {
	owner       string
	names       []string
	definitions map[string]Definition
}

func parseCatalog(owner, table string) *Catalog {
	c := &Catalog{owner: owner, definitions: map[string]Definition{}}
	_, rows, _ := strings.Cut(table, "\n")
	for line := range strings.Lines(rows) {
		var row [7]string
		copy(row[:], strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
		c.names = append(c.names, row[0])
		c.definitions[row[0]] = Definition{
			Name: row[0], Type: Type(row[1]), Default: strings.Trim(row[2], `"`), HasDefault: row[2] != "", Valid: row[3],
			Traits: parseTraits(row[4]), OverruledBy: splitList(row[5]), Synonyms: splitList(row[6]),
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

// Known is the part of given that the catalog has.
func (c *Catalog) Known(given map[string]string) map[string]string {
	known := maps.Clone(given)
	maps.DeleteFunc(known, func(name, _ string) bool { return c.definitions[name].Name == "" })
	return known
}

// TopicSettingOf finds the topic setting that falls back on a broker setting.
func TopicSettingOf(brokerSetting string) (Definition, bool) {
	for _, name := range Topic.names {
		if d := Topic.definitions[name]; slices.Contains(d.Synonyms, brokerSetting) {
			return d, true
		}
	}
	return Definition{}, false
}

// The keys of a client's quotas.
const (
	ProducerByteRate  = "producer_byte_rate"
	ConsumerByteRate  = "consumer_byte_rate"
	RequestPercentage = "request_percentage"
)
