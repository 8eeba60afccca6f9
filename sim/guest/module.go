// Package guest runs an unchanged Go program as a simulated node. The program is compiled to WebAssembly, and every
// call that it can make of its system is answered here, from a host.Host. So it has no clock, socket or file but the
// simulator's, and a seed decides all that it does, the order of its goroutines included.
//
//	build.go    go build, with shim.go.txt added to the main package, which hooks dials, lookups and signals
//	meter.go    makes the module count its jumps, and jumps.go and frames.go make it quicker
//	process.go  runs it as a coroutine, which parks when it waits and when its slice of jumps is used up
//	calls.go    its system calls, with sockets.go and files.go
package guest

import (
	"context"
	"fmt"
	"runtime"
	"syscall"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// MaxMemoryBytes is all the memory that one process may have.
const MaxMemoryBytes = 512 << 20

const (
	wasiModule, labModule = "wasi_snapshot_preview1", "brokerlab"
	pageBytes             = 64 << 10
)

// Module is a program that has been compiled. Any number of its processes may run at once, in any worlds.
type Module struct {
	// Name is that of its package's folder.
	Name     string
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

type processKey struct{}

func compile(ctx context.Context, name string, code []byte, cacheDir string) (*Module, error) {
	cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
	if err != nil {
		return nil, err
	}
	config := wazero.NewRuntimeConfig().WithCompilationCache(cache).WithMemoryLimitPages(MaxMemoryBytes / pageBytes)
	m := &Module{Name: name, runtime: wazero.NewRuntimeWithConfig(ctx, config)}
	if m.compiled, err = m.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), code); err != nil {
		return nil, err
	}
	builders := map[string]wazero.HostModuleBuilder{}
	for _, imported := range m.compiled.ImportedFunctions() {
		from, function, _ := imported.Import()
		if from != wasiModule && from != labModule {
			return nil, fmt.Errorf("%s %w, since it imports %s from %s", name, ErrUnfit, function, from)
		}
		if builders[from] == nil {
			builders[from] = m.runtime.NewHostModuleBuilder(from)
		}
		builders[from].NewFunctionBuilder().WithGoModuleFunction(answer(function, imported), imported.ParamTypes(), imported.ResultTypes()).Export(function)
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func answer(name string, imported api.FunctionDefinition) api.GoModuleFunc {
	call, params := systemCalls[name], imported.ParamTypes()
	if call == nil {
		call = func(*Process, arguments) errno { return notImplemented }
	}
	return func(ctx context.Context, _ api.Module, stack []uint64) {
		for i, param := range params {
			if param == api.ValueTypeI32 {
				stack[i] = uint64(uint32(stack[i])) // The upper half is undefined.
			}
		}
		if result := call(ctx.Value(processKey{}).(*Process), stack); len(stack) > 0 {
			stack[0] = uint64(result)
		}
	}
}

// memory is a process's address space. All of it is reserved at once, so it grows without a copy and out of sight of the
// lab's garbage collector, and costs only the pages that are touched.
type memory []byte

func reserveMemory() (memory, error) {
	return syscall.Mmap(-1, 0, MaxMemoryBytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_NORESERVE)
}

func (m memory) Allocate(_, _ uint64) experimental.LinearMemory { return m }
func (m memory) Reallocate(size uint64) []byte                  { return m[:size] }

// Free leaves that to the process, which also ends when no instance could be made.
func (memory) Free() {}

func (m memory) at(address, length uint64) []byte { return m[address : address+length] }
