package metadata

import (
	"cmp"
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/net/security"
)

// ScramUser is a user under one SCRAM mechanism.
type ScramUser struct {
	Name      string `json:"name"`
	Mechanism string `json:"mechanism"`
}

// CredentialRecord replaces a user's credential. Without one it removes it.
type CredentialRecord struct {
	ScramUser
	Credential *security.Credential `json:"credential,omitempty"`
}

// QuotaEntity is whom a quota is for. Each field is a name, DefaultEntity, or empty if the quota does not go by it.
type QuotaEntity struct {
	User     string `json:"user,omitempty"`
	ClientID string `json:"client_id,omitempty"`
}

// QuotaEntityTypes are the protocol's names for the parts of an entity.
var QuotaEntityTypes = []string{"user", "client-id"}

// Part is the field for one of QuotaEntityTypes, and nil for any other text.
func (e *QuotaEntity) Part(entityType string) *string {
	return map[string]*string{QuotaEntityTypes[0]: &e.User, QuotaEntityTypes[1]: &e.ClientID}[entityType]
}

// DefaultEntity stands for every user, or client id, that has no quota of its own. No quota can be set for a name that is just this.
const DefaultEntity = "\x00"

// QuotaRecord replaces all the quotas of an entity, which are by Kafka's keys.
type QuotaRecord struct {
	QuotaEntity
	Quotas map[string]float64 `json:"quotas,omitempty"`
}

func (im *Image) putCredential(r CredentialRecord) {
	if im.credentials == nil {
		im.credentials = map[ScramUser]security.Credential{}
	}
	if delete(im.credentials, r.ScramUser); r.Credential != nil {
		im.credentials[r.ScramUser] = *r.Credential
	}
}

// Credential is false for a user who has none under the mechanism.
func (im *Image) Credential(user, mechanism string) (security.Credential, bool) {
	c, ok := im.credentials[ScramUser{user, mechanism}]
	return c, ok
}

// ScramUsers lists those who have a credential, by name.
func (im *Image) ScramUsers() []ScramUser {
	return slices.SortedFunc(maps.Keys(im.credentials), func(a, b ScramUser) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Mechanism, b.Mechanism))
	})
}

func (im *Image) putQuotas(r QuotaRecord) {
	if im.quotas == nil {
		im.quotas = map[QuotaEntity]map[string]float64{}
	}
	if delete(im.quotas, r.QuotaEntity); len(r.Quotas) > 0 {
		im.quotas[r.QuotaEntity] = r.Quotas
	}
}

// HasQuotas reports whether any entity has one.
func (im *Image) HasQuotas() bool { return len(im.quotas) > 0 }

// Quotas is those that were set for exactly this entity. The caller must not change them.
func (im *Image) Quotas(entity QuotaEntity) map[string]float64 { return im.quotas[entity] }

// QuotaEntities lists those that have quotas, in order.
func (im *Image) QuotaEntities() []QuotaEntity {
	return slices.SortedFunc(maps.Keys(im.quotas), func(a, b QuotaEntity) int {
		return cmp.Or(cmp.Compare(a.User, b.User), cmp.Compare(a.ClientID, b.ClientID))
	})
}

// securityRecords is the part of a snapshot that has the ACLs, credentials and quotas.
func (im *Image) securityRecords() (records []Record) {
	for _, acl := range im.ACLs(func(ACL) bool { return true }) {
		records = append(records, Record{ACL: &ACLRecord{ACL: acl}})
	}
	for _, user := range im.ScramUsers() {
		records = append(records, Record{Credential: &CredentialRecord{user, new(im.credentials[user])}})
	}
	for _, entity := range im.QuotaEntities() {
		records = append(records, Record{Quota: &QuotaRecord{entity, im.quotas[entity]}})
	}
	return records
}
