package importer

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/brokerlab/brokerlab/cluster/external"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/groups"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/propfile"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// maxDescribeBytes has room for several hundred thousand partitions.
const maxDescribeBytes = 64 << 20

// These fit a line whose white space is single spaces, with none after a colon or a comma.
var (
	topicLine     = regexp.MustCompile(`^Topic:([\w.-]+) .*PartitionCount:(\d{1,9}) .*Configs:(.*)$`)
	partitionLine = regexp.MustCompile(`^Topic:([\w.-]+) Partition:(\d{1,9}) Leader:\S+ Replicas:([\d,]+) Isr:`)
	removing      = regexp.MustCompile(`Removing Replicas:([\d,]*)`)
	hasELR        = regexp.MustCompile(`Elr:(?:\d|Last|$)`)
	afterMarks    = strings.NewReplacer(": ", ":", ", ", ",")
)

func (v *inventory) readFiles(describe string, serverProperties []string) error {
	v.source, v.brokers, v.shared = "the output of kafka-topics --describe", map[int32]map[string]string{}, map[string]string{}
	file, err := os.Open(describe)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxDescribeBytes+1))
	switch {
	case err != nil:
		return err
	case len(text) > maxDescribeBytes:
		return fmt.Errorf("%s is larger than %d MiB; describe fewer topics", describe, maxDescribeBytes>>20)
	}
	topics, keepsELR, err := parseDescription(string(text))
	if err != nil {
		return fmt.Errorf("%s:%w", describe, err)
	}
	if !keepsELR {
		v.shared[external.ELRFeature] = "0"
		v.guess("The description lists no eligible leader replicas, so the cluster is taken to keep none, as before Kafka 4.")
	} else {
		v.guess("The cluster keeps eligible leader replicas, as a new one does from Kafka 4.1. If not, set %s to 0.", external.ELRFeature)
	}
	v.keepTopics(topics)
	if id := v.consumerConfig["group.id"]; v.consumerConfig != nil {
		group := groups.Summary{Name: cmp.Or(id, "readers"), Members: 2, Classic: !strings.EqualFold(v.consumerConfig["group.protocol"], "consumer")}
		for _, t := range v.topics {
			group.Topics = append(group.Topics, t.name)
		}
		group.IsStatic = v.consumerConfig["group.instance.id"] != ""
		v.groups = append(v.groups, group)
		v.guess("One group of two members reads every topic.")
	} else {
		v.leaveOut("Groups, of which the files say nothing. Give --consumer-properties to add one.")
	}
	return v.readServers(serverProperties)
}

// parseDescription passes over what a shell or a logger put before and after the topics. Between them, a line that it
// cannot read may be the rest of one that was wrapped. Its errors begin with a line's number.
func parseDescription(text string) (topics []topic, keepsELR bool, err error) {
	var counts []int
	stray, index := 0, map[string]int{}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line = afterMarks.Replace(strings.Join(strings.Fields(line), " "))
		header, partition := topicLine.FindStringSubmatch(line), partitionLine.FindStringSubmatch(line)
		switch {
		case line == "":
		case header == nil && partition == nil && !strings.HasPrefix(line, "Topic:"):
			if len(topics) > 0 {
				stray = cmp.Or(stray, i+1)
			}
		case stray > 0 || header == nil && partition == nil:
			return nil, false, fmt.Errorf("%d: kafka-topics --describe prints no such line; if long lines were wrapped, save its output with > FILE", cmp.Or(stray, i+1))
		case header != nil:
			if _, twice := index[header[1]]; twice {
				return nil, false, fmt.Errorf("%d: the topic %s is described twice", i+1, header[1])
			}
			count, _ := strconv.Atoi(header[2])
			index[header[1]], counts, topics = len(topics), append(counts, count), append(topics, topic{name: header[1], config: parseConfigs(header[3])})
		default:
			at, known := index[partition[1]]
			ids := parseIDs(partition[3])
			if leaving := removing.FindStringSubmatch(line); leaving != nil {
				ids = settled(ids, parseIDs(leaving[1]))
			}
			if !known || partition[2] != strconv.Itoa(len(topics[at].replicas)) || len(ids) == 0 {
				return nil, false, fmt.Errorf("%d: %s/%s is out of place; give the whole output of kafka-topics --describe, with no filter", i+1, partition[1], partition[2])
			}
			topics[at].replicas, keepsELR = append(topics[at].replicas, ids), keepsELR || hasELR.MatchString(line)
		}
	}
	for i, t := range topics {
		if len(t.replicas) != counts[i] || counts[i] == 0 {
			return nil, false, fmt.Errorf(" %s has %d partitions, and the file describes %d; was it cut short?", t.name, counts[i], len(t.replicas))
		}
	}
	if len(topics) == 0 {
		return nil, false, fmt.Errorf("1: there is no line such as %q; save the output of kafka-topics --describe", "Topic: orders ... PartitionCount: 3 ... Configs:")
	}
	slices.SortFunc(topics, func(a, b topic) int { return strings.Compare(a.name, b.name) })
	return topics, keepsELR, nil
}

// parseConfigs reads a=1,b=x,y, where a value may be a list.
func parseConfigs(text string) map[string]string {
	config, last := map[string]string{}, ""
	text, _, _ = strings.Cut(text, " ")
	for piece := range strings.SplitSeq(text, ",") {
		if name, value, isPair := strings.Cut(piece, "="); isPair {
			config[name], last = value, name
		} else if last != "" {
			config[last] += "," + piece
		}
	}
	return config
}

// parseIDs is empty if any is out of range.
func parseIDs(text string) (ids []int32) {
	for _, item := range settings.Items(text) {
		id, err := strconv.ParseInt(item, 10, 32)
		if err != nil {
			return nil
		}
		ids = append(ids, int32(id))
	}
	return ids
}

// readServers takes a file without an id to hold for every broker.
func (v *inventory) readServers(files []string) error {
	var voters []int32
	for _, file := range files {
		config, err := propfile.Read(file)
		if err != nil {
			return err
		}
		ids, roles := parseIDs(cmp.Or(config["node.id"], config["broker.id"])), settings.Items(config["process.roles"])
		for _, voter := range settings.Items(config["controller.quorum.voters"]) {
			id, _, _ := strings.Cut(voter, "@")
			v.voters = append(v.voters, parseIDs(id)...)
		}
		if slices.Contains(roles, "controller") {
			voters = append(voters, ids...)
		}
		switch {
		case slices.Equal(roles, []string{"controller"}):
			v.controllerConfig = config
		case len(ids) != 1 || ids[0] < 0:
			delete(config, brokerRack)
			maps.Copy(config, v.shared)
			v.shared = config
		case v.brokers[ids[0]] != nil:
			return fmt.Errorf("%s is the second file of broker %d", file, ids[0])
		default:
			v.brokers[ids[0]] = config
		}
	}
	v.voters = slices.Compact(slices.Sorted(slices.Values(append(v.voters, voters...))))
	if len(files) == 0 {
		v.guess("The brokers have Kafka's default settings. Give --server-properties to use yours.")
	}
	return nil
}
