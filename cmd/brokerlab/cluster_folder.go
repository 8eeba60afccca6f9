package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/cluster"
)

// clusterFolder is what earlier runs have left in a cluster's data folder.
type clusterFolder struct {
	dir                          string
	brokers, controllers, voters int
}

func readFolder(dir string) clusterFolder {
	count := func(prefix string) (n int) {
		for exists(filepath.Join(dir, fmt.Sprint(prefix, n+1))) {
			n++
		}
		return n
	}
	return clusterFolder{dir, count("broker-"), count("controller-"), len(rememberedQuorum(dir))}
}

// fit gives a spec the voters that the folder's cluster began with, and refuses a size that would strand its replicas.
// Where a start fault has added brokers to a lone voter, the spec holds that voter alone, and the caller adds the rest.
func (f clusterFolder) fit(spec cluster.Spec) (cluster.Spec, error) {
	if f.brokers == 0 {
		return spec, nil
	}
	if spec.Brokers < f.brokers || spec.Brokers > f.brokers && f.brokers < cluster.MaxVotingBrokers {
		return spec, fmt.Errorf("%s holds a cluster of another size: use --brokers %d, or another folder", f.dir, f.brokers)
	}
	spec.Controllers = f.controllers
	if f.controllers == 0 && f.voters > 0 && f.voters < cluster.MaxVotingBrokers {
		spec.Brokers = f.voters
	}
	return spec, nil
}

// claimQuorum picks the voters' addresses, and remembers them in the folder.
func claimQuorum(dir string, spec cluster.Spec) ([]string, error) {
	addrs, err := pickQuorum(dir, len(spec.Voters()), thisMachine{}.AddrIsFree)
	if err != nil {
		return nil, err
	}
	return addrs, rememberQuorum(dir, addrs)
}

// claimRealm gives a secure cluster the secrets that it had in the folder, or else new ones, so that clients keep their settings.
// It refuses to open a secure cluster's data to everyone.
func (f clusterFolder) claimRealm(declared cluster.Security) (realm *security.Realm, err error) {
	name := filepath.Join(f.dir, loopback.SecurityFolder, "realm.json")
	switch text, err := os.ReadFile(name); {
	case errors.Is(err, fs.ErrNotExist):
	case !declared.IsOn():
		return nil, fmt.Errorf("%s holds a secure cluster: give --secure, or remove %s to open it to everyone", f.dir, filepath.Dir(name))
	case err != nil:
		return nil, err
	case json.Unmarshal(text, &realm) != nil || !realm.HasTLS() || realm.Secret == "":
		return nil, fmt.Errorf("%s is damaged: remove it, and the users get new passwords", name)
	default:
		return realm, nil
	}
	if realm, err = declared.NewRealm(); realm == nil {
		return nil, err
	}
	text, err := json.Marshal(realm)
	return realm, errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, text, 0o600))
}
