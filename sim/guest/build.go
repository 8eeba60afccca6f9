package guest

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

//go:embed shim.go.txt
var shim []byte

// ErrUnfit marks a package that cannot be a guest, and might still run as a command.
var ErrUnfit = errors.New("cannot run in the simulator")

// hooks are the internals of Go that the shim sets, by the file that declares each. A link to one that is gone would
// quietly have no effect.
var hooks = [][2]string{
	{"net/hook.go", "testHookDialTCP func(ctx context.Context, net string, laddr, raddr *TCPAddr) (*TCPConn, error)"},
	{"net/hook.go", "testHookLookupIP = func("},
	{"net/net.go", "func mapErr(err error) error"},
	{"os/signal/signal.go", "watchSignalLoop "},
	{"os/signal/signal.go", "ref [numSig]int64"},
	{"os/signal/signal.go", "func process(sig os.Signal)"},
	{"runtime/sigqueue.go", "sig.state.Load() != sigReceiving"},
	{"runtime/netpoll_wasip1.go", "poll_oneoff("},
}

// Build compiles a main package, given as a folder or an import path, with the go command on PATH. It writes only to
// the user's cache folder, which keeps the last build of each package.
func Build(ctx context.Context, pkg string) (*Module, error) {
	dir, err := mainFolder(ctx, pkg)
	if err != nil {
		return nil, err
	}
	if err := checkHooks(ctx, dir); err != nil {
		return nil, fmt.Errorf("%s %w: %w", pkg, ErrUnfit, err)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	cache = filepath.Join(cache, "brokerlab", "guests", digest([]byte(dir)))
	unlock, err := awaitLock(cache)
	if err != nil {
		return nil, err
	}
	defer unlock()

	shimFile, overlayFile, binary := filepath.Join(cache, "shim.txt"), filepath.Join(cache, "overlay.json"), filepath.Join(cache, "guest.wasm")
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(dir, "0brokerlab.go"): shimFile}})
	if err := errors.Join(os.WriteFile(shimFile, shim, 0o600), os.WriteFile(overlayFile, overlay, 0o600)); err != nil {
		return nil, err
	}
	// A path or a commit in the binary would move its every allocation, and so change what a seed does.
	if _, err := goCommand(ctx, dir, "build", "-trimpath", "-buildvcs=false", "-overlay", overlayFile, "-ldflags=-checklinkname=0", "-o", binary, "."); err != nil {
		return nil, fmt.Errorf("%s %w, since it does not build for GOOS=wasip1, which has no cgo and few system calls: %w", pkg, ErrUnfit, err)
	}
	code, err := os.ReadFile(binary)
	if err == nil {
		code, err = meter(code)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", pkg, ErrUnfit, err)
	}
	compiled := filepath.Join(cache, "compiled-"+digest(code))
	earlier, _ := filepath.Glob(filepath.Join(cache, "compiled-*"))
	for _, folder := range earlier {
		if folder != compiled {
			_ = os.RemoveAll(folder) // It only takes room.
		}
	}
	return compile(ctx, filepath.Base(dir), code, compiled)
}

func digest(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(data)) }

func mainFolder(ctx context.Context, pkg string) (string, error) {
	from, pattern := "", pkg
	if info, err := os.Stat(pkg); err == nil && info.IsDir() {
		from, pattern = pkg, "." // It may lie in another module than the current folder.
	} else if err == nil {
		return "", fmt.Errorf("%s is a file; give the folder of its main package", pkg)
	}
	listed, err := goCommand(ctx, from, "list", "-e", "-find", "-json=Dir,Name,Error", "--", pattern)
	if err != nil {
		return "", err
	}
	var found struct {
		Dir, Name string
		Error     struct{ Err string }
	}
	switch err := json.Unmarshal(listed, &found); {
	case err != nil:
		return "", fmt.Errorf("%s does not name one package", pkg)
	case strings.Contains(found.Error.Err, "build constraints"):
		return "", fmt.Errorf("%s %w, since GOOS=wasip1 has no cgo: %s", pkg, ErrUnfit, found.Error.Err)
	case found.Name == "":
		return "", fmt.Errorf("%s: %s", pkg, found.Error.Err)
	case found.Name != "main":
		return "", fmt.Errorf("%s is the package %s, and not a main package", pkg, found.Name)
	}
	return found.Dir, nil
}

func checkHooks(ctx context.Context, dir string) error {
	said, err := goCommand(ctx, dir, "env", "GOVERSION", "GOROOT")
	if err != nil {
		return err
	}
	version, root, _ := strings.Cut(strings.TrimSpace(string(said)), "\n")
	for _, hook := range hooks {
		if source, _ := os.ReadFile(filepath.Join(root, "src", hook[0])); !bytes.Contains(source, []byte(hook[1])) {
			return fmt.Errorf("%s lacks %q in %s, through which the simulator reaches a guest; Go 1.26 has it", version, hook[1], hook[0])
		}
	}
	return nil
}

func goCommand(ctx context.Context, dir string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir = dir
	command.Env = append(command.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	printed, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s:\n%s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	return printed, err
}

// awaitLock makes a folder, and waits until no other process builds in it.
func awaitLock(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return func() { _ = folder.Close() }, nil
}
