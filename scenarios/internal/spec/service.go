package spec

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/suggest"
	"github.com/brokerlab/brokerlab/workloads/service"
)

// Service is Count instances of a user's program, named as producers are. A scenario never says which program, since
// people run the files that others send them.
type Service struct {
	// Name is "service" by default.
	Name string `json:"name,omitempty" yaml:"name,omitempty"`
	// Count is 2 by default.
	Count int `json:"count,omitempty" yaml:"count,omitempty" spec:"positive"`
	// Reads is the topic that the lab feeds. A service without one is judged by what it produces to Writes.
	Reads string `json:"reads,omitempty" yaml:"reads,omitempty"`
	// Value is that of each input, with its id in place of {id}. By default it is the id alone.
	Value string `json:"value,omitempty" yaml:"value,omitempty"`
	// Rate is the inputs a second, 40 by default.
	Rate float64 `json:"rate,omitempty" yaml:"rate,omitempty" spec:"positive"`
	// Writes is the topic in which the id of an input shows once it is done.
	Writes string `json:"writes,omitempty" yaml:"writes,omitempty"`
	// Group is by default the one that it joins. Faults can name it only if it is given.
	Group string `json:"group,omitempty" yaml:"group,omitempty"`
	// Guarantee is at-least-once, the default, exactly-once or at-most-once.
	Guarantee string `json:"guarantee,omitempty" yaml:"guarantee,omitempty"`
}

const maxInstances = 100

func (s *Service) setDefaults() {
	s.Name, s.Count, s.Guarantee = cmp.Or(s.Name, "service"), cmp.Or(s.Count, 2), cmp.Or(s.Guarantee, AtLeastOnce)
	if s.Reads != "" {
		s.Value, s.Rate = cmp.Or(s.Value, service.IDPlaceholder), cmp.Or(s.Rate, 40)
	}
}

func (v *validator) services() {
	if len(v.Services) > 1 {
		v.refuse(path{"services"}.index(1), "a scenario has one service, since a run is given one command")
	}
	for i, s := range v.Services {
		p := path{"services"}.index(i)
		v.clientName(p.to("name"), s.Name)
		within(v, p.to("count"), s.Count, 1, maxInstances)
		if guarantees := []string{AtLeastOnce, ExactlyOnce, history.AtMostOnce}; !slices.Contains(guarantees, s.Guarantee) {
			v.refuse(p.to("guarantee"), "guarantee must be one of %s, not %.60q%s", strings.Join(guarantees, ", "), s.Guarantee, suggest.Hint(s.Guarantee, guarantees))
		}
		switch inputs := s.Rate * (v.WarmUp + v.Duration + time.Minute).Seconds(); {
		case s.Reads == "" && s.Writes == "":
			v.refuse(p, "a service needs a topic that it reads, or one that it writes")
		case s.Reads == s.Writes:
			v.refuse(p.to("writes"), "%s is read and written, so every input would pass for its own output; use two topics", s.Writes)
		case s.Reads == "" && (s.Value != "" || s.Rate != 0):
			v.refuse(p, "value and rate describe inputs, and so need a topic that the service reads")
		case s.Reads != "" && !(s.Rate > 0 && inputs <= service.MaxInputs):
			v.refuse(p.to("rate"), "rate must be above 0, and come to at most %d inputs in the run and a minute more", service.MaxInputs)
		}
		v.serviceTopic(p.to("reads"), s.Reads, false)
		v.serviceTopic(p.to("writes"), s.Writes, true)
		if s.Group != "" && slices.ContainsFunc(Readers(v.Scenario), func(c Consumer) bool { return c.Group == s.Group }) {
			v.refuse(p.to("group"), "the group %q has other members; give the service a group of its own", s.Group)
		}
	}
}

// serviceTopic keeps the lab's own clients from feeding the service, and from reading what they cannot account for.
func (v *validator) serviceTopic(p path, topic string, isOutput bool) {
	if topic == "" || !v.knownTopic(p, topic) {
		return
	}
	writes := slices.ContainsFunc(v.Producers, func(other Producer) bool { return slices.Contains(other.AllTopics(), topic) }) ||
		slices.ContainsFunc(v.Pipelines, func(other Pipeline) bool { return other.To == topic })
	if writes || isOutput && slices.ContainsFunc(Readers(v.Scenario), func(c Consumer) bool { return slices.Contains(c.AllTopics(), topic) }) {
		v.refuse(p, "%s belongs to the service, and one of the lab's clients uses it too; give that client another topic", topic)
	}
}
