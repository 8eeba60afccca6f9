package configs

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/net/wire"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/propfile"
)

type change = kmsg.IncrementalAlterConfigsRequestResourceConfig

// requests reads what the flags ask to set and delete, which for --describe must be nothing.
func (t *tool) requests(targets []entity) ([]kmsg.Request, error) {
	var all []change
	added, err := t.added()
	if err != nil {
		return nil, connect.Invalidf("%w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(added)) {
		all = append(all, change{Name: name, Op: kmsg.IncrementalAlterConfigOpSet, Value: new(strings.TrimSpace(added[name]))})
	}
	for _, name := range t.deletions {
		all = append(all, change{Name: strings.TrimSpace(name), Op: kmsg.IncrementalAlterConfigOpDelete})
	}
	switch {
	case t.describes && len(all) > 0:
		return nil, connect.Invalidf("--describe changes nothing: use --alter to add or delete settings")
	case t.alters && len(all) == 0:
		return nil, connect.Invalidf("At least one of --add-config, --add-config-file, or --delete-config must be specified with --alter")
	case t.alters && slices.ContainsFunc(targets, func(e entity) bool { return e.name == "" && !e.isDefault }):
		return nil, connect.Invalidf("--alter needs --entity-name or, for all brokers, users or clients, --entity-default")
	case targets[0].isClients():
		return clients(targets).requests(all)
	}
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: targets[0].resource, ResourceName: targets[0].name, Configs: all}
	return []kmsg.Request{&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{resource}}}, nil
}

func (t *tool) added() (map[string]string, error) {
	if t.additionsFile == "" {
		return propfile.Pairs("--add-config", splitSettings(strings.Join(t.additions, ",")))
	}
	if len(t.additions) > 0 {
		return nil, connect.Invalidf("Only one of --add-config or --add-config-file must be specified")
	}
	return propfile.Read(t.additionsFile)
}

// splitSettings parts text at the commas that are outside square brackets, and drops the brackets around a value. A
// password within them may hold brackets of its own.
func splitSettings(text string) (pairs []string) {
	for _, match := range settingSyntax.FindAllStringSubmatch(text, -1) {
		pairs = append(pairs, match[1]+match[2]+match[3])
	}
	return pairs
}

var settingSyntax = regexp.MustCompile(`(?s)(?:([^,=]*=)\s*\[(.*?)\]\s*|([^,]+))(?:,|$)`)

func (t *tool) alter(ctx context.Context, target entity, requests []kmsg.Request) (err error) {
	if _, err := t.expand(ctx, target); err != nil {
		return err
	}
	for _, request := range requests {
		response, err := t.client.Request(ctx, request)
		if err != nil {
			return err
		}
		if err := connect.Refusal(wire.FirstRefusal(response)); err != nil {
			return err
		}
	}
	if target.isDefault {
		_, err = fmt.Fprintf(t.out, "Completed updating default config for %s in the cluster.\n", target.plural)
	} else {
		_, err = fmt.Fprintf(t.out, "Completed updating config for %s %s.\n", target.singular(), target.name)
	}
	return err
}
