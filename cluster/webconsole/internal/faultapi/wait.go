package faultapi

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
	"github.com/brokerlab/brokerlab/internal/suggest"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// MaxWait is the longest timeout of a wait, and so the longest that any route takes.
const MaxWait = 5 * time.Minute

const (
	forLeader      = "leader"
	forFullISR     = "full-isr"
	forStableGroup = "stable-group"
	forConsumed    = "consumed"
	forReady       = "ready"
	forRecovery    = "recovery"
)

// conditions holds the keys that go with each thing that can be waited for.
var conditions = map[string]struct {
	takes []string
	needs string
}{
	forLeader:      {[]string{"topic", "partition"}, "topic"},
	forFullISR:     {takes: []string{"topic"}},
	forStableGroup: {[]string{"group", "members"}, "group"},
	forConsumed:    {[]string{"group", "topic"}, "group"},
	forReady:       {},
	forRecovery:    {},
}

// Wait is the body that asks to wait for a condition.
type Wait struct {
	For       string `json:"for"`
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Group     string `json:"group"`
	Members   int    `json:"members"`
	Timeout   string `json:"timeout"`
}

// Waited answers a Wait whose condition holds.
type Waited struct {
	Waited string       `json:"waited"`
	Leader *int32       `json:"leader,omitempty"`
	Group  *admin.Group `json:"group,omitempty"`
}

// Check returns how long the wait may take, or what is wrong with it.
func (w Wait) Check() (timeout time.Duration, err error) {
	condition, known := conditions[w.For]
	if !known {
		return 0, jsonhttp.Errorf(http.StatusBadRequest, "cannot wait for %.60q%s", w.For, suggest.Hint(w.For, slices.Sorted(maps.Keys(conditions))))
	}
	given := map[string]bool{"topic": w.Topic != "", "partition": w.Partition != 0, "group": w.Group != "", "members": w.Members != 0}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] && !slices.Contains(condition.takes, key) {
			return 0, jsonhttp.Errorf(http.StatusBadRequest, "a wait for %s does not take %q", w.For, key)
		}
	}
	if condition.needs != "" && !given[condition.needs] {
		return 0, jsonhttp.Errorf(http.StatusBadRequest, "a wait for %s needs %q", w.For, condition.needs)
	}
	if w.Partition < 0 || w.Members < 0 {
		return 0, jsonhttp.Errorf(http.StatusBadRequest, `"partition" and "members" cannot be negative`)
	}
	if timeout, err = parseDuration("timeout", cmp.Or(w.Timeout, "30s")); err == nil && (timeout <= 0 || timeout > MaxWait) {
		err = jsonhttp.Errorf(http.StatusBadRequest, `"timeout" must be more than 0 and at most %s`, MaxWait)
	}
	return timeout, err
}

func (a api) wait(r *http.Request) (answer Waited, err error) {
	body, err := jsonhttp.Read[Wait](r)
	if err != nil {
		return answer, err
	}
	timeout, err := body.Check()
	if err != nil {
		return answer, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	began := time.Now()
	switch body.For {
	case forLeader:
		answer.Leader = new(int32) // so that broker 0 is not left out
		*answer.Leader, err = a.cluster.WaitForLeader(ctx, body.Topic, body.Partition)
	case forFullISR:
		err = a.cluster.WaitForFullISR(ctx, body.Topic)
	case forStableGroup:
		answer.Group = new(admin.Group)
		*answer.Group, err = a.cluster.WaitForStableGroup(ctx, body.Group, body.Members)
	case forConsumed:
		err = a.cluster.WaitUntilConsumed(ctx, body.Group, body.Topic)
	case forReady:
		err = a.cluster.WaitForReady(ctx)
	case forRecovery:
		if err = a.cluster.WaitForReady(ctx); err == nil {
			err = a.cluster.WaitForFullISR(ctx, "")
		}
	}
	answer.Waited = time.Since(began).Round(time.Millisecond).String()
	return answer, withStatus(err, timeout)
}

// parseDuration takes an empty text for 0.
func parseDuration(key, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil {
		return 0, jsonhttp.Errorf(http.StatusBadRequest, `%q takes a duration with its unit, such as "500ms" or "10s", not %.60q`, key, text)
	}
	return duration, nil
}
