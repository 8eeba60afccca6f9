package client

import "github.com/twmb/franz-go/pkg/kmsg"

// transactionKey is FindCoordinator's type of key for a transactional id.
const transactionKey = 1

// features is the newest of the cluster's finalized features that any broker has told.
type features struct {
	epoch              int64
	transactionVersion int16
}

func (f *features) learn(resp *kmsg.ApiVersionsResponse) {
	if resp.FinalizedFeaturesEpoch < f.epoch {
		return
	}
	*f = features{epoch: resp.FinalizedFeaturesEpoch}
	for _, feature := range resp.FinalizedFeatures {
		if feature.Name == "transaction.version" {
			f.transactionVersion = feature.MaxVersionLevel
		}
	}
}

// TransactionCoordinator returns the coordinator of a transactional id, which is sought only when it is needed.
func (c *Client) TransactionCoordinator(id string) *Coordinator {
	co := c.Coordinator(id)
	co.keyType = transactionKey
	return co
}

// ChooseTransactionProtocol reports whether the cluster has KIP-890's protocol. If not, the client keeps from now on
// to the versions of requests that mean the older one.
func (c *Client) ChooseTransactionProtocol() (bumpsEpoch bool) {
	c.oldTransactions = c.features.transactionVersion < 2
	return !c.oldTransactions
}

// newestUnderOldTransactions lowers the newest version of an API to the last before KIP-890.
func newestUnderOldTransactions(key kmsg.Key, newest int16) int16 {
	switch key {
	case kmsg.Produce:
		return 11
	case kmsg.EndTxn, kmsg.TxnOffsetCommit:
		return 4
	}
	return newest
}
