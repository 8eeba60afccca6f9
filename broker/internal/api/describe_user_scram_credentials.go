package api

// DescribeUserScramCredentials, version 0. It shows no salt and no key.

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/security"
	"github.com/brokerlab/brokerlab/net/wire"
)

func (h *Handlers) describeUserScramCredentials(call *wire.Call, req *kmsg.DescribeUserSCRAMCredentialsRequest) {
	var names []string
	mentions := map[string]int{}
	for _, user := range req.Users {
		names, mentions[user.Name] = append(names, user.Name), mentions[user.Name]+1
	}
	if len(names) == 0 {
		for _, user := range h.Image.ScramUsers() {
			names = append(names, user.Name)
		}
	}
	slices.Sort(names)
	resp := &kmsg.DescribeUserSCRAMCredentialsResponse{}
	for _, name := range slices.Compact(names) {
		result := kmsg.DescribeUserSCRAMCredentialsResponseResult{User: name}
		for number, mechanism := range security.ScramMechanisms {
			if c, ok := h.Image.Credential(name, mechanism); ok && mentions[name] <= 1 {
				result.CredentialInfos = append(result.CredentialInfos,
					kmsg.DescribeUserSCRAMCredentialsResponseResultCredentialInfo{Mechanism: int8(number), Iterations: c.Iterations})
			}
		}
		if mentions[name] > 1 {
			result.ErrorCode = kerr.DuplicateResource.Code
			result.ErrorMessage = new("Cannot describe SCRAM credentials for the same user twice in a single request: " + name)
		} else if len(result.CredentialInfos) == 0 {
			result.ErrorCode, result.ErrorMessage = kerr.ResourceNotFound.Code, new("Attempt to describe a user credential that does not exist: "+name)
		}
		resp.Results = append(resp.Results, result)
	}
	call.Reply(resp)
}
