package configs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/propfile"
)

type change = kmsg.IncrementalAlterConfigsRequestResourceConfig

// changes reads what the flags ask to set and delete, which for --describe must be nothing.
func (t *tool) changes(target entity) (all []change, err error) {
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
	case t.alters && target.name == "" && !target.isDefault:
		return nil, connect.Invalidf("--alter needs --entity-name or, for all brokers, --entity-default")
	}
	return all, nil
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

// splitSettings parts text at the commas that are outside square brackets, and drops the brackets.
func splitSettings(text string) []string {
	inList := false
	return strings.FieldsFunc(strings.Map(func(r rune) rune {
		switch {
		case r == '[' || r == ']':
			inList = r == '['
			return -1
		case r == ',' && !inList:
			return 0 // No argument of a program can hold this.
		}
		return r
	}, text), func(r rune) bool { return r == 0 })
}

func (t *tool) alter(ctx context.Context, target entity, changes []change) error {
	if _, err := t.expand(ctx, target); err != nil {
		return err
	}
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{ResourceType: target.resource, ResourceName: target.name, Configs: changes}}
	response, err := request.RequestWith(ctx, t.client)
	if err != nil {
		return err
	}
	for _, result := range response.Resources {
		if err := connect.Refusal(result.ErrorCode, result.ErrorMessage); err != nil {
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
