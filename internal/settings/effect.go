package settings

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
)

// effectiveTable lists the broker settings that a node acts on. A test holds it to the names that the code reads.
//
//go:embed tables/effective.txt
var effectiveTable string

// olderTable has the names that Kafka has dropped and a node still takes, in the form of the other tables.
//
//go:embed tables/older.tsv
var olderTable string

// Node is what a server.properties may hold: Broker, and the older names.
var Node = parseCatalog("broker", brokerTable+olderTable)

// Ineffective lists the given broker settings that nothing reads, or that another one overrules.
func (v Values) Ineffective() []string {
	effective := strings.Fields(effectiveTable)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.given)), func(name string) bool {
		return slices.Contains(effective, name) && !v.isOverruled(name)
	})
}

func (v Values) isOverruled(name string) bool {
	switch name {
	case "log.dir":
		return v.IsSet("log.dirs")
	case "host.name", "port":
		return v.IsSet("listeners")
	case "advertised.host.name", "advertised.port":
		return v.IsSet("advertised.listeners")
	}
	return slices.ContainsFunc(Topic.All(), func(d Definition) bool {
		return slices.ContainsFunc(d.Synonyms[:max(0, slices.Index(d.Synonyms, name))], v.IsSet)
	})
}
