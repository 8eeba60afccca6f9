package controller

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/net/security"
)

// AlterUserScramCredentials sets and removes users' passwords. A request may make one change to each user.
var AlterUserScramCredentials = operation((*state).alterCredentials, refuseAlterCredentials)

// credentialChange is a deletion, unless it has an upsertion.
type credentialChange struct {
	user      string
	mechanism int8
	upsertion *kmsg.AlterUserSCRAMCredentialsRequestUpsertion
}

// answerEachUser answers once for each user. Judge is told how many changes name that one.
func answerEachUser(req *kmsg.AlterUserSCRAMCredentialsRequest, judge func(credentialChange, int) *refusal) *kmsg.AlterUserSCRAMCredentialsResponse {
	var changes []credentialChange
	for _, asked := range req.Deletions {
		changes = append(changes, credentialChange{asked.Name, asked.Mechanism, nil})
	}
	for _, asked := range req.Upsertions {
		changes = append(changes, credentialChange{asked.Name, asked.Mechanism, &asked})
	}
	resp, mentions := &kmsg.AlterUserSCRAMCredentialsResponse{}, countBy(changes, func(c credentialChange) string { return c.user })
	for _, change := range changes {
		if count := mentions[change.user]; count > 0 {
			result := kmsg.AlterUserSCRAMCredentialsResponseResult{User: change.user}
			result.ErrorCode, result.ErrorMessage = judge(change, count).onWire()
			resp.Results, mentions[change.user] = append(resp.Results, result), 0
		}
	}
	return resp
}

func refuseAlterCredentials(req *kmsg.AlterUserSCRAMCredentialsRequest, why *kerr.Error) *kmsg.AlterUserSCRAMCredentialsResponse {
	return answerEachUser(req, func(credentialChange, int) *refusal { return &refusal{why, why.Description} })
}

func (s *state) alterCredentials(req *kmsg.AlterUserSCRAMCredentialsRequest) *kmsg.AlterUserSCRAMCredentialsResponse {
	return answerEachUser(req, func(c credentialChange, mentions int) *refusal {
		switch {
		case len(req.Deletions)+len(req.Upsertions) > maxRecordsPerRequest:
			return errTooManyRecords
		case c.user == "":
			return refusef(kerr.UnacceptableCredential, "Username must not be empty")
		case c.mechanism < 1 || int(c.mechanism) >= len(security.ScramMechanisms):
			return refusef(kerr.UnsupportedSaslMechanism, "Unknown SCRAM mechanism")
		case mentions > 1:
			return refusef(kerr.DuplicateResource, "A user credential cannot be altered twice in the same request")
		}
		return s.alterCredential(metadata.ScramUser{Name: c.user, Mechanism: security.ScramMechanisms[c.mechanism]}, c.upsertion)
	})
}

// maxSaltBytes is ten times what any tool makes.
const maxSaltBytes = 1024

func (s *state) alterCredential(user metadata.ScramUser, u *kmsg.AlterUserSCRAMCredentialsRequestUpsertion) *refusal {
	switch _, exists := s.image.Credential(user.Name, user.Mechanism); {
	case u == nil && !exists:
		return refusef(kerr.ResourceNotFound, "Attempt to delete a user credential that does not exist")
	case u == nil:
		s.record(metadata.Record{Credential: &metadata.CredentialRecord{ScramUser: user}})
	case u.Iterations < security.MinIterations:
		return refusef(kerr.UnacceptableCredential, "Too few iterations")
	case u.Iterations > security.MaxIterations:
		return refusef(kerr.UnacceptableCredential, "Too many iterations")
	case len(u.SaltedPassword) == 0 || len(u.Salt) > maxSaltBytes:
		return refusef(kerr.UnacceptableCredential, "The salted password is empty, or the salt has over %d bytes", maxSaltBytes)
	case checkStorable(user.Name) != nil:
		return checkStorable(user.Name)
	default:
		s.setPassword(security.SaltedPassword{User: user.Name, Mechanism: user.Mechanism, Salt: u.Salt, Salted: u.SaltedPassword, Iterations: u.Iterations})
	}
	return nil
}

func (s *state) setPassword(p security.SaltedPassword) {
	s.record(metadata.Record{Credential: &metadata.CredentialRecord{
		ScramUser: metadata.ScramUser{Name: p.User, Mechanism: p.Mechanism}, Credential: new(p.Credential()),
	}})
}

// Credential finds a user's. Until the log has the cluster's first entry, those that are to go into it count, or else
// controllers that log in to each other could never write it.
func (c *Controller) Credential(user, mechanism string) (security.Credential, bool) {
	if c.committed.ClusterID() == "" {
		return security.CredentialsOf(c.config.FirstUsers)(user, mechanism)
	}
	return c.committed.Credential(user, mechanism)
}
