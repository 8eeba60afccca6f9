package launch

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/broker"
)

// identityFile marks a folder as formatted.
const identityFile = "meta.properties"

// features are settings of brokerlab that Kafka takes only when it formats a cluster.
var features = []string{"eligible.leader.replicas.version", "group.version", "transaction.version"}

// Format writes the node's properties, and does Kafka's format step if that is still to do.
func (p *Process) Format(ctx context.Context) error {
	if err := p.writeProperties(); err != nil {
		return err
	}
	if p.program.format == nil || !p.lacks(identityFile) {
		return nil
	}
	if p.Model != nil {
		return p.copyFormat()
	}
	line := slices.Clone(p.program.format)
	for _, feature := range features {
		if level, ok := p.properties[feature]; ok {
			line = append(line, "--feature", feature+"="+strings.TrimSpace(level))
		}
	}
	if err := p.spawn(ctx, append(line, "--config")); err != nil {
		return err
	}
	if err := p.Wait(); err != nil {
		return p.failure(ctx, fmt.Sprintf("could not format its folder (%v)", err))
	}
	return nil
}

func (p *Process) lacks(name string) bool {
	_, err := os.Stat(filepath.Join(p.DataDir(), name))
	return errors.Is(err, fs.ErrNotExist)
}

// copyFormat does in a moment what takes Kafka's tool seconds. Only a new voter needs the quorum's first records.
func (p *Process) copyFormat() error {
	if strings.Contains(p.properties["process.roles"], "controller") && p.lacks(broker.QuorumFolder) {
		if err := os.RemoveAll(p.DataDir()); err != nil {
			return err
		}
		if err := os.CopyFS(p.DataDir(), os.DirFS(p.Model.DataDir())); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(p.DataDir(), 0o755); err != nil {
		return err
	}
	var directoryID [16]byte
	rand.Read(directoryID[:])
	identity := fmt.Sprintf("version=1\ncluster.id=%s\nnode.id=%s\ndirectory.id=%s\n",
		kafkaClusterID, p.properties["node.id"], base64.RawURLEncoding.EncodeToString(directoryID[:]))
	return os.WriteFile(filepath.Join(p.DataDir(), identityFile), []byte(identity), 0o644)
}
