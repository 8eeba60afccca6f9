package faultapi

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/brokerlab/brokerlab/internal/cluster/loopback"
	"github.com/brokerlab/brokerlab/reports/webconsole/internal/jsonhttp"
)

// Request is the body that asks for a fault.
type Request struct {
	Verb   string  `json:"verb"`
	Who    Names   `json:"who,omitempty"`
	For    string  `json:"for,omitempty"`
	From   Names   `json:"from,omitempty"`
	Sides  []Names `json:"sides,omitempty"`
	OneWay bool    `json:"one_way,omitempty"`
	By     string  `json:"by,omitempty"`
	API    string  `json:"api,omitempty"`
	Count  int     `json:"count,omitempty"`
	To     []int32 `json:"to,omitempty"`
	Member string  `json:"member,omitempty"`
}

// Names is a list, which JSON may give as one text if it has one entry.
type Names []string

func (n *Names) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*n = Names{""}
		return json.Unmarshal(data, &(*n)[0])
	}
	if json.Unmarshal(data, (*[]string)(n)) != nil {
		return errors.New(`"who", "from" and each of "sides" take a name, or a list of names`)
	}
	return nil
}

// Parse returns the fault, or whatever is wrong with it on any cluster.
func (r Request) Parse() (fault loopback.Request, err error) {
	fault = loopback.Request{Verb: r.Verb, Who: r.Who, From: r.From, OneWay: r.OneWay, API: r.API, Count: r.Count, To: r.To, Member: r.Member}
	if r.Verb == "" {
		return fault, jsonhttp.Errorf(http.StatusBadRequest, `a fault needs a "verb", as in {"verb": "kill", "who": "broker-1"}`)
	}
	for _, side := range r.Sides {
		fault.Sides = append(fault.Sides, side)
	}
	if fault.By, err = parseDuration("by", r.By); err != nil {
		return fault, err
	}
	if fault.For, err = parseDuration("for", r.For); err != nil {
		return fault, err
	}
	if r.For != "" && fault.For <= 0 {
		return fault, jsonhttp.Errorf(http.StatusBadRequest, `"for" must be more than 0; leave it out for a fault that lasts until it is undone`)
	}
	return fault, withStatus(loopback.Check(fault), 0)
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
