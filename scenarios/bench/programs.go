package bench

import (
	"maps"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/cluster/launch"
)

// externalName is what a result calls the cluster at Options.Bootstrap.
const externalName = "external"

func (o Options) findPrograms() ([]launch.Program, error) {
	if o.external() {
		return nil, nil
	}
	programs := []launch.Program{launch.Brokerlab(o.Binary)}
	if o.KafkaHome == "" {
		return programs, nil
	}
	kafka, err := launch.Kafka(o.KafkaHome)
	return append(programs, kafka), err
}

// programs are brokerlab, and then Kafka if it is measured.
func (s *session) programs() []launch.Program { return s.found }

func (s *session) describeContenders() []Contender {
	if s.external() {
		return []Contender{{externalName, []Setting{{"bootstrap servers", strings.Join(s.Bootstrap, ",")}}}}
	}
	properties := launch.Properties(3)
	maps.Copy(properties, promptDeletion)
	var contenders []Contender
	for _, program := range s.programs() {
		settings := []Setting{{"version", program.Version()}}
		if flags := program.Flags(); len(flags) > 0 {
			settings = append(settings, Setting{"JVM options", strings.Join(flags, " ")})
		}
		for _, key := range slices.Sorted(maps.Keys(properties)) {
			settings = append(settings, Setting{key, properties[key]})
		}
		contenders = append(contenders, Contender{program.Name(), settings})
	}
	return contenders
}
