package scenarios

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/scenarios/internal/instance"
	"github.com/brokerlab/brokerlab/sim/guest"
)

// maxGuestFileBytes bounds the files that a guest is given, of which each instance has a copy in memory.
const maxGuestFileBytes = 64 << 20

// ErrNotForGuests marks an error of BuildGuest: the package may still be tested as a Command.
var ErrNotForGuests = guest.ErrUnfit

// GuestSource is a Go program that is to run inside the simulator, and all that it may see of the world.
type GuestSource struct {
	// Package is a main package, as a folder or an import path.
	Package string
	// Args and Env have {brokers}, {instance} and {dir} filled in. An entry of Env is NAME=VALUE, or else the NAME of a
	// variable of this process.
	Args, Env []string
	// Files are files or folders. The guest has a copy of each, under the path that is given here.
	Files []string
}

// Guest is a Go program that is ready to run inside the simulator, in any number of runs at once.
type Guest = instance.GuestCode

// BuildGuest compiles a program with the go command on PATH. That takes seconds the first time, and is cached.
func BuildGuest(ctx context.Context, source GuestSource) (g *Guest, err error) {
	g = &Guest{Args: source.Args}
	for _, variable := range source.Env {
		if !strings.Contains(variable, "=") {
			value, isSet := os.LookupEnv(variable)
			if !isSet {
				return nil, fmt.Errorf("the variable %.60q is not set; give its value, as NAME=VALUE", variable)
			}
			variable += "=" + value
		}
		g.Env = append(g.Env, variable)
	}
	if g.Files, err = readGuestFiles(source.Files); err != nil {
		return nil, err
	}
	g.Module, err = guest.Build(ctx, source.Package)
	return g, err
}

func readGuestFiles(names []string) (files []instance.File, err error) {
	var totalBytes int64
	add := func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		if totalBytes += info.Size(); totalBytes > maxGuestFileBytes {
			return fmt.Errorf("with %s, the guest's files come to more than %d MiB", name, maxGuestFileBytes>>20)
		}
		file := instance.File{Path: filepath.ToSlash(name)}
		if !path.IsAbs(file.Path) {
			file.Path = path.Join(instance.GuestDir, file.Path)
		}
		file.Contents, err = os.ReadFile(name)
		files = append(files, file)
		return err
	}
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			name += "/" // so that a link to a folder is followed
		}
		if err := filepath.WalkDir(name, add); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (p Program) prepareGuest(ctx context.Context) (code director.Code, end func() error, err error) {
	var guests []*instance.Guest
	code.Program = func(in director.Instance) cluster.Program {
		guests = append(guests, &instance.Guest{Instance: in, GuestCode: p.Guest})
		return guests[len(guests)-1]
	}
	code.Stalled = func() {
		for _, g := range guests {
			g.PrintStacks()
		}
	}
	if p.Results != nil {
		code.Results = func() ([]byte, error) { return p.resultsOf(ctx, guests) }
	}
	return code, func() error {
		for _, g := range guests {
			g.Kill()
		}
		return nil
	}, nil
}

func (p Program) resultsOf(ctx context.Context, guests []*instance.Guest) ([]byte, error) {
	dir, remove, err := scratch.Dir("brokerlab-service-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = remove() }()
	for _, g := range guests {
		if err := exportFolder(g.Target.Machine(g.Name).Disk(), instance.GuestDir, filepath.Join(dir, g.Name)); err != nil {
			return nil, err
		}
	}
	return p.Results(ctx, dir)
}

// exportFolder copies a simulated folder to a real one that does not exist.
func exportFolder(disk host.Disk, from, to string) error {
	entries, _ := disk.List(from) // It is missing after a wipe.
	err := os.Mkdir(to, 0o700)
	for _, e := range entries {
		source, target := path.Join(from, e.Name), filepath.Join(to, e.Name)
		if e.IsDir {
			err = errors.Join(err, exportFolder(disk, source, target))
		} else {
			contents, failure := host.ReadFile(disk, source)
			err = errors.Join(err, failure, os.WriteFile(target, contents, 0o600))
		}
	}
	return err
}
