package faultapi

import (
	"reflect"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// Verb describes a verb well enough to build a form for it.
type Verb struct {
	Name string `json:"name"`
	// Object is what the verb acts on: "nodes", "sides", "partition", "group", "user" or "election".
	Object    string   `json:"object"`
	Takes     []string `json:"takes"`
	Needs     []string `json:"needs"`
	Permanent bool     `json:"permanent"`
	// Timed means that it takes "for".
	Timed bool `json:"timed"`
}

// Key describes a key that only some verbs take.
type Key struct {
	// Name is as a Verb lists it. A request has "_" for its "-".
	Name string `json:"name"`
	// Type is "text", "duration", "number", "flag", "names" or "numbers".
	Type string `json:"type"`
	Help string `json:"help"`
}

var objects = map[fault.Object]string{
	fault.OnNodes: "nodes", fault.OnSides: "sides", fault.OnPartition: "partition",
	fault.OnGroups: "group", fault.OnUsers: "user", fault.OnElection: "election",
}

// Verbs describes every verb.
func Verbs() (verbs []Verb) {
	for _, v := range fault.Verbs() {
		verbs = append(verbs, Verb{
			Name: v.Name, Object: objects[v.Object], Takes: append([]string{}, v.Takes...), Needs: append([]string{}, v.Needs...),
			Permanent: v.Permanent, Timed: !v.Permanent && !v.Composite,
		})
	}
	return verbs
}

// Keys describes every key.
func Keys() (keys []Key) {
	for _, key := range fault.Keys() {
		keys = append(keys, Key{Name: key.Name, Type: typeName(key.In(&fault.Fault{}).Type()), Help: strings.ReplaceAll(key.Help, "`", "")})
	}
	return keys
}

func typeName(field reflect.Type) string {
	switch field {
	case reflect.TypeFor[time.Duration]():
		return "duration"
	case reflect.TypeFor[int](), reflect.TypeFor[*int64]():
		return "number"
	case reflect.TypeFor[bool]():
		return "flag"
	case reflect.TypeFor[[]string]():
		return "names"
	case reflect.TypeFor[[]int32]():
		return "numbers"
	}
	return "text"
}
