// Package acls is the command that Kafka calls kafka-acls.
package acls

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/net/wire"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

// tool is one run of the command.
type tool struct {
	connection connect.Flags
	selection
	adds, removes, lists, force bool
	listed                      []string

	in     *bufio.Reader
	out    io.Writer
	client *kgo.Client
}

// Command returns the acls command.
func Command() *cobra.Command {
	t := &tool{}
	command := &cobra.Command{
		Use:     "acls",
		Short:   "Add, remove and list ACLs",
		Example: "  brokerlab acls --bootstrap-server localhost:9092 --command-config admin.properties --add --allow-principal User:shop --producer --topic orders",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return t.run(command) },
	}
	t.connection.Register(command)
	flags := command.Flags()
	flags.BoolVar(&t.adds, "add", false, "add ACLs")
	flags.BoolVar(&t.removes, "remove", false, "remove ACLs: those named, or with no principal all of the resources'")
	flags.BoolVar(&t.lists, "list", false, "list the ACLs of the resources, or all")
	flags.BoolVar(&t.force, "force", false, "remove without asking")
	flags.StringArrayVar(&t.listed, "principal", nil, "with --list, show only those of `PRINCIPAL`")
	t.register(flags)
	return command
}

func (t *tool) run(command *cobra.Command) (err error) {
	actions := slices.DeleteFunc([]bool{t.adds, t.removes, t.lists}, func(given bool) bool { return !given })
	if len(actions) != 1 {
		return connect.Invalidf("Command must include exactly one action: --list, --add, --remove")
	}
	targets, err := t.targets(command.Flags().Changed("operation"))
	if err = cmp.Or(err, t.check(targets)); err != nil {
		return err
	}
	ctx := command.Context()
	if t.client, err = t.connection.Client(ctx); err != nil {
		return err
	}
	defer t.client.Close()
	t.in, t.out = bufio.NewReader(command.InOrStdin()), command.OutOrStdout()
	switch {
	case t.adds:
		err = t.add(ctx, targets)
	case t.removes:
		err = t.remove(ctx, targets)
	default:
		err = t.list(ctx, targets)
	}
	if err != nil {
		return fmt.Errorf("Error while executing ACL command: %w", err) //nolint:staticcheck // Kafka's words.
	}
	return nil
}

func (t *tool) check(targets []target) error {
	hasEntries := slices.ContainsFunc(targets, func(one target) bool { return len(one.entries) > 0 })
	switch {
	case t.lists && len(t.allowed)+len(t.denied) > 0, !t.lists && len(t.listed) > 0:
		return connect.Invalidf("--list takes --principal, and --add and --remove take --allow-principal and --deny-principal")
	case t.lists:
		return nil
	case len(targets) == 0:
		return connect.Invalidf("You must provide at least one resource: --topic, --group, --transactional-id or --cluster")
	case t.adds && !hasEntries:
		return connect.Invalidf("You must specify one of: --allow-principal, --deny-principal when trying to add ACLs.")
	case t.adds && targets[0].pattern < kmsg.ACLResourcePatternTypeLiteral:
		return connect.Invalidf("A '--resource-pattern-type' value of '%v' is not valid when adding acls.", targets[0].pattern)
	}
	return nil
}

func (t *tool) add(ctx context.Context, targets []target) error {
	request := kmsg.NewPtrCreateACLsRequest()
	for _, one := range targets {
		fmt.Fprintf(t.out, "Adding ACLs for resource `%v`: \n%s\n", one.resource, lines(one.entries))
		for _, e := range one.entries {
			request.Creations = append(request.Creations, kmsg.CreateACLsRequestCreation{
				ResourceType: one.kind, ResourceName: one.name, ResourcePatternType: one.pattern,
				Principal: e.Principal, Host: e.Host, Operation: e.Operation, PermissionType: e.PermissionType,
			})
		}
	}
	return t.send(ctx, request)
}

func (t *tool) remove(ctx context.Context, targets []target) error {
	request := kmsg.NewPtrDeleteACLsRequest()
	for _, one := range targets {
		entries, question := one.entries, fmt.Sprintf("remove ACLs: \n%s from resource filter", lines(one.entries))
		if len(entries) == 0 {
			entries, question = []entry{{Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny}}, "delete all ACLs for resource filter"
		}
		if yes, err := t.confirm(fmt.Sprintf("Are you sure you want to %s `%v`? (y/n)", question, one.resource)); err != nil {
			return err
		} else if !yes {
			continue
		}
		for _, e := range entries {
			request.Filters = append(request.Filters, kmsg.DeleteACLsRequestFilter{
				ResourceType: one.kind, ResourceName: &one.name, ResourcePatternType: one.pattern,
				Principal: anyIfEmpty(e.Principal), Host: anyIfEmpty(e.Host), Operation: e.Operation, PermissionType: e.PermissionType,
			})
		}
	}
	return t.send(ctx, request)
}

func (t *tool) send(ctx context.Context, request kmsg.Request) error {
	response, err := t.client.Request(ctx, request)
	if err != nil {
		return err
	}
	return connect.Refusal(wire.FirstRefusal(response))
}

func anyIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (t *tool) confirm(question string) (bool, error) {
	if t.force {
		return true, nil
	}
	fmt.Fprintln(t.out, question)
	answer, err := t.in.ReadString('\n')
	if answer == "" && err != nil {
		return false, connect.Invalidf("there was no answer, so nothing was removed; --force removes without asking")
	}
	return strings.EqualFold(strings.TrimSpace(answer), "y"), nil
}

func (t *tool) list(ctx context.Context, targets []target) error {
	if len(targets) == 0 {
		targets = []target{{resource: resource{kind: kmsg.ACLResourceTypeAny, pattern: kmsg.ACLResourcePatternTypeAny}}}
	}
	found := map[string][]entry{}
	for _, one := range targets {
		request := &kmsg.DescribeACLsRequest{
			ResourceType: one.kind, ResourceName: anyIfEmpty(one.name), ResourcePatternType: one.pattern,
			Operation: kmsg.ACLOperationAny, PermissionType: kmsg.ACLPermissionTypeAny,
		}
		response, err := request.RequestWith(ctx, t.client)
		if err != nil {
			return err
		}
		if err := connect.Refusal(response.ErrorCode, response.ErrorMessage); err != nil {
			return err
		}
		for _, r := range response.Resources {
			found[resource{r.ResourceType, r.ResourceName, r.ResourcePatternType}.String()] = r.ACLs
		}
	}
	if len(t.listed) == 0 {
		t.show(found, "")
	}
	for _, principal := range t.listed {
		fmt.Fprintf(t.out, "ACLs for principal `%s`\n", principal)
		t.show(found, principal)
	}
	return nil
}

func (t *tool) show(found map[string][]entry, principal string) {
	for _, pattern := range slices.Sorted(maps.Keys(found)) {
		entries := slices.DeleteFunc(slices.Clone(found[pattern]), func(e entry) bool { return principal != "" && e.Principal != principal })
		if len(entries) > 0 {
			fmt.Fprintf(t.out, "Current ACLs for resource `%s`:\n%s\n", pattern, lines(entries))
		}
	}
}

func lines(entries []entry) string {
	var all []string
	for _, e := range entries {
		all = append(all, fmt.Sprintf("\t(principal=%s, host=%s, operation=%v, permissionType=%v)\n", e.Principal, e.Host, e.Operation, e.PermissionType))
	}
	slices.Sort(all)
	return strings.Join(all, "")
}
