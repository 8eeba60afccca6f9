package group

// ListGroups, versions 0 to 5.

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

// ListGroups lists the groups of this broker's shards only, so a client asks every broker.
func (c *Coordinator) ListGroups(call *wire.Call, req *kmsg.ListGroupsRequest) {
	shards, loading := c.shards.Machines()
	if loading {
		call.Reply(&kmsg.ListGroupsResponse{ErrorCode: kerr.CoordinatorLoadInProgress.Code})
		return
	}
	resp := &kmsg.ListGroupsResponse{}
	hasState, hasType := listFilter(req.StatesFilter), listFilter(req.TypesFilter)
	for _, s := range shards {
		for _, id := range s.groupIDs() {
			if line := s.groups[id].listing(); hasState(line.GroupState) && hasType(line.GroupType) {
				resp.Groups = append(resp.Groups, line)
			}
		}
	}
	call.Reply(resp)
}

// listFilter matches the given names in any case, or everything if there are none.
func listFilter(names []string) func(string) bool {
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[strings.ToLower(strings.TrimSpace(name))] = true
	}
	return func(name string) bool { return len(wanted) == 0 || wanted[strings.ToLower(name)] }
}
