package history

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// Phase is a stage in the life of a fault.
type Phase string

// The phases. NeverFired is recorded when the workload ends. An administrator's request that has it may have been sent.
const (
	Injected   Phase = "injected"
	Undone     Phase = "undone"
	NeverFired Phase = "never-fired"
)

// FaultRecord is a fault at one of its phases.
type FaultRecord struct {
	// ID is shared by the phases of one firing.
	ID    int    `json:"id"`
	Phase Phase  `json:"phase"`
	Verb  string `json:"verb"`
	// Nodes are the names that the fault's selector resolved to, and Others the far side of a network fault.
	Nodes  []string `json:"nodes,omitempty"`
	Others []string `json:"others,omitempty"`
	// Topic and Partition are set by a fault that acts on one partition, such as corrupt.
	Topic     string `json:"topic,omitempty"`
	Partition int32  `json:"partition,omitempty"`

	// These are the fault's keys.
	By     time.Duration `json:"by_ns,omitempty"`
	OneWay bool          `json:"one_way,omitempty"`
	API    string        `json:"api,omitempty"`
	Code   string        `json:"code,omitempty"`
	Count  int           `json:"count,omitempty"`
	To     []int32       `json:"to,omitempty"`
	Share  fault.Share   `json:"share,omitempty"`
	// Election is preferred or unclean.
	Election string   `json:"election,omitempty"`
	Groups   []string `json:"groups,omitempty"`
	// Users, Operation and Resource are what a revoke denied.
	Users     []string `json:"users,omitempty"`
	Operation string   `json:"operation,omitempty"`
	Resource  string   `json:"resource,omitempty"`
	// Member is the member id that an evict removed.
	Member string `json:"member,omitempty"`
	// Took is how long an administrator waited for its answer, and Unanswered how many of its requests can arrive even later.
	Took       time.Duration `json:"took_ns,omitempty"`
	Unanswered int           `json:"unanswered,omitempty"`

	// Before is the offset up to which a delete-records asked to delete. Offset is the lowest that a corrupt can have hit.
	Before int64 `json:"before,omitempty"`
	Offset int64 `json:"offset,omitempty"`
	// InEpoch lists the brokers on which a corrupt hit a batch's leader epoch.
	InEpoch []int32 `json:"in_epoch,omitempty"`
	// Text says it in plain words. It is for people, and no judgement depends on it.
	Text string `json:"text"`
}

// RecordOf is what is known of a fault before its selectors are resolved.
func RecordOf(p fault.Plan) FaultRecord {
	f := p.Fault
	record := FaultRecord{
		Verb: f.Verb, Topic: p.Partition.Topic, Partition: p.Partition.Partition,
		By: f.By, OneWay: f.OneWay, To: f.To, Code: f.Code, Count: f.Count, Share: f.Share, Text: f.String(),
	}
	if f.API != "" {
		record.API = kmsg.NameForKey(p.APIKey)
	}
	switch p.Verb.Object {
	case fault.OnElection:
		record.Election = f.Who[0]
	case fault.OnGroups:
		record.Groups = f.Who
	case fault.OnUsers:
		record.Users, record.Operation, record.Resource = f.Who, f.Operation, f.Resource
	}
	return record
}

// Denies reports whether the fault is a revoke that takes from a client an operation on a resource.
func (f *FaultRecord) Denies(client string, operation kmsg.ACLOperation, kind kmsg.ACLResourceType, name string) bool {
	if name == "" || !slices.Contains(f.Users, fault.UserOf(client)) {
		return false
	}
	acls, _ := fault.ParseACLs("", f.Operation, f.Resource, true)
	return slices.ContainsFunc(acls, func(acl fault.ACL) bool { return acl.Covers(operation, kind, name) })
}

// Traits is what the fault's verb does. It is the zero Verb for one that only another program knows.
func (f *FaultRecord) Traits() fault.Verb { return fault.VerbOf(f.Verb) }

var (
	requestsInText = regexp.MustCompile(`^\S+ (?:the next (?:(\d+) )?|(every) )(\w+) requests? of `)
	byInText       = regexp.MustCompile(` by (\S+?)(?:, one way)?$`)
	toInText       = regexp.MustCompile(` to (\[[\d ]+\])$`)
)

// migrate gives its keys to a fault from a release that kept them only in its text. A record that has any is left alone.
func (f *FaultRecord) migrate() {
	if f.By != 0 || f.OneWay || f.API != "" || len(f.To) > 0 || f.Election != "" || len(f.Groups) > 0 {
		return
	}
	verb, words := f.Traits(), strings.Fields(f.Text)
	if found := byInText.FindStringSubmatch(f.Text); found != nil && slices.Contains(verb.Needs, "by") {
		f.By, _ = time.ParseDuration(found[1])
	}
	if found := requestsInText.FindStringSubmatch(f.Text); found != nil && slices.Contains(verb.Takes, "api") {
		if f.API = found[3]; found[2] == "" {
			f.Count, _ = strconv.Atoi(cmp.Or(found[1], "1"))
		}
	}
	if found := toInText.FindStringSubmatch(f.Text); found != nil && slices.Contains(verb.Needs, "to") {
		_ = json.Unmarshal([]byte(strings.ReplaceAll(found[1], " ", ",")), &f.To) // Ids out of range stay unknown.
	}
	f.OneWay = slices.Contains(verb.Takes, "one-way") && strings.HasSuffix(f.Text, ", one way")
	switch {
	case verb.Object == fault.OnElection && strings.Contains(f.Text, fault.PreferredElection):
		f.Election = fault.PreferredElection
	case verb.Object == fault.OnElection:
		f.Election = fault.UncleanElection
	case verb.Object == fault.OnGroups && len(words) > 1:
		groups, _, _ := strings.Cut(strings.Join(words[1:], " "), " by adding ")
		f.Groups = strings.Split(groups, ", ")
	}
}
