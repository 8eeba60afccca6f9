package reassign

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func topicOf(partitions int32, replicas int) Assignment {
	topic := Assignment{}
	for index := range partitions {
		topic[Partition{"orders", index}] = make([]int32, replicas)
	}
	return topic
}

func TestAProposalSharesLeadersAndReplicasEvenly(t *testing.T) {
	proposed, err := Generate(topicOf(12, 3), []Broker{{ID: 4}, {ID: 0}, {ID: 2}, {ID: 1}})
	leads, holds := map[int32]int{}, map[int32]int{}
	for partition, replicas := range proposed {
		if _, twice := repeated(replicas); twice {
			t.Errorf("%s is on %v", partition, replicas)
		}
		leads[replicas[0]]++
		for _, id := range replicas {
			holds[id]++
		}
	}
	if !reflect.DeepEqual(leads, map[int32]int{0: 3, 1: 3, 2: 3, 4: 3}) || !reflect.DeepEqual(holds, map[int32]int{0: 9, 1: 9, 2: 9, 4: 9}) {
		t.Fatalf("leaders %v, replicas %v (%v)", leads, holds, err)
	}
}

func TestAProposalSpansRacks(t *testing.T) {
	proposed, err := Generate(topicOf(20, 2), []Broker{{1, "a"}, {2, "a"}, {3, "a"}, {4, "b"}})
	if len(proposed) != 20 {
		t.Fatal(err)
	}
	for partition, replicas := range proposed {
		if len(without(replicas, []int32{4})) != 1 {
			t.Errorf("%s is on %v", partition, replicas)
		}
	}
	if _, err := Generate(topicOf(1, 1), []Broker{{1, "a"}, {2, ""}}); !errors.Is(err, ErrSomeRacks) {
		t.Errorf("with a rack missing: %v", err)
	}
	if _, err := Generate(topicOf(1, 2), []Broker{{ID: 1}}); err == nil {
		t.Error("two replicas were placed on one broker")
	}
}

func TestAThrottleCoversMovesInProgress(t *testing.T) {
	first, second := Partition{"orders", 0}, Partition{"orders", 1}
	throttles := Throttle(Assignment{second: {1, 2}}, Assignment{second: {2, 4}}, map[Partition]Move{first: {Replicas: []int32{3, 1}, Adding: []int32{3}}})
	if got := throttles.Leaders.ThrottledReplicas("orders") + " " + throttles.Followers.ThrottledReplicas("orders"); got != "0:1,1:1,1:2 0:3,1:4" {
		t.Fatal(got)
	}
}

func TestAPlanIsReadAsPeopleSaveIt(t *testing.T) {
	const clean = `{"version":1,"partitions":[{"topic":"orders","partition":0,"replicas":[2,1],"log_dirs":["any","any"]}]}`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{clean, wide, "\ufeff{\r\n\t\"partitions\": [{\"topic\": \"orders\", \"partition\": 0, \"replicas\": [2, 1]}]} \r\n"} {
		if plan, err := ParsePlan([]byte(text)); err != nil || plan.Assignment.JSON() != clean || plan.Placements != nil {
			t.Errorf("%q gave %v (%v)", text, plan, err)
		}
	}
}

func TestABadPlanIsExplained(t *testing.T) {
	entry := func(rest string) string { return `{"partitions":[{"topic":"t","partition":0` + rest + `}]}` }
	for text, want := range map[string]string{
		" \n":                            "the file is empty",
		"{\n “partitions”":               `line 2, column 2: not valid JSON: write " in place of “`,
		`{"partitions":[`:                "ends too soon",
		`{"version":2}`:                  `"version" must be 1`,
		`{"topics":[{"topic":"t"}]}`:     `"partitions" is missing`,
		`{"partitions":[{"topic":"t"}]}`: "entry 1 needs",

		entry(``):                                `t-0 has no "replicas"`,
		entry(`,"replicas":[1,]`):                "remove the comma before ]",
		entry(`,"replicas":["1"]`):               "must be a whole number, not a string",
		entry(`,"replicas":[1,1]`):               "broker 1 more than once",
		entry(`,"replicas":[1],"log_dirs":[]`):   `1 "replicas" but 0 "log_dirs"`,
		entry(`},{"topic":"t","partition":0`):    "t-0 is listed more than once",
		"Current partition replica assignment\n": "headings",
	} {
		if _, err := ParsePlan([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}
