// Package shards tests campaigns that are split over machines: the Kubernetes Jobs and the GitHub workflow of
// packaging/campaign, and the merge of a guest's shards. It needs no cluster and no runner.
package shards
