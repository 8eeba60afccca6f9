package launch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/brokerlab/brokerlab/internal/scratch"
)

// archiving is held while an archive is made, so that runs which begin together make it once.
var archiving = make(chan struct{}, 1)

// WithClassArchive is a Java program that starts from an archive of its classes, and any other program as it is.
// The archive is kept in the user's cache folder. If it is not there, one node is run under dir to make it.
func (p Program) WithClassArchive(ctx context.Context, dir string) (Program, error) {
	if p.jars == "" {
		return p, nil
	}
	archive, err := p.archivePath()
	if err != nil {
		return p, fmt.Errorf("no place for an archive of Kafka's classes: %w", err)
	}
	select {
	case archiving <- struct{}{}:
		defer func() { <-archiving }()
	case <-ctx.Done():
		return p, context.Cause(ctx)
	}
	if _, err := os.Stat(archive); err != nil {
		if err := p.makeArchive(ctx, dir, archive); err != nil {
			return p, fmt.Errorf("cannot make an archive of Kafka's classes: %w", err)
		}
	}
	return p.withJavaFlag("-XX:SharedArchiveFile=" + archive), nil
}

func (p Program) withJavaFlag(flag string) Program {
	p.serve, p.format = slices.Insert(slices.Clone(p.serve), 1, flag), slices.Insert(slices.Clone(p.format), 1, flag)
	return p
}

// archivePath differs for each java and each set of jars, since an archive fits no other.
func (p Program) archivePath() (string, error) {
	files, err := os.ReadDir(p.jars)
	if err != nil {
		return "", err
	}
	paths := []string{p.serve[0]}
	for _, file := range files {
		paths = append(paths, filepath.Join(p.jars, file.Name()))
	}
	key := sha256.New()
	fmt.Fprintln(key, p.flags)
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(key, path, info.Size(), info.ModTime().Unix())
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "brokerlab")
	return filepath.Join(cache, fmt.Sprintf("kafka-%s-%x.jsa", p.version, key.Sum(nil)[:6])), os.MkdirAll(cache, 0o755)
}

func (p Program) makeArchive(ctx context.Context, dir, archive string) error {
	// Another program may be making the same archive, so each writes its own and renames it.
	draft := fmt.Sprintf("%s.%d", archive, os.Getpid())
	defer os.Remove(draft)
	defer scratch.OnExit(func() { _ = os.Remove(draft) })()
	p.serve = p.withJavaFlag("-XX:ArchiveClassesAtExit=" + draft).serve
	node, err := StartCluster(ctx, ClusterSpec{Program: p, Nodes: 1, Dir: dir})
	if err != nil {
		return err
	}
	defer node.Close()
	if err := node.processes[0].Stop(ctx); err != nil {
		return err
	}
	if err := os.Rename(draft, archive); err != nil {
		return node.processes[0].failure(ctx, "wrote none")
	}
	return nil
}
