package bench

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// describeMachine leaves out what the system does not tell.
func describeMachine(scratch string) []Setting {
	var known []Setting
	for _, setting := range []Setting{
		{"processor", systemFact("/proc/cpuinfo", "model name")},
		{"cores", strconv.Itoa(runtime.NumCPU())},
		{"memory", systemFact("/proc/meminfo", "MemTotal")},
		{"system", fmt.Sprintf("%s/%s", runtime.GOOS, runtime.GOARCH)},
		{"kernel", systemFact("/proc/sys/kernel/osrelease", "")},
		{"file system", fileSystemOf(scratch)},
		{"load average at the start", strings.SplitN(systemFact("/proc/loadavg", ""), " ", 2)[0]},
		{"Go", runtime.Version()},
	} {
		if setting.Value != "" {
			known = append(known, setting)
		}
	}
	return known
}

// systemFact is what follows key on the first line of a file that starts with it.
func systemFact(file, key string) string {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(line, key); ok {
			return strings.Trim(value, ": \t\n")
		}
	}
	return ""
}

// fileSystemOf is the type of the deepest mount that holds dir.
func fileSystemOf(dir string) string {
	text, _ := os.ReadFile("/proc/mounts")
	deepest, kind := "", ""
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if len(fields) > 2 && len(fields[1]) >= len(deepest) && strings.HasPrefix(dir+"/", strings.TrimSuffix(fields[1], "/")+"/") {
			deepest, kind = fields[1], fields[2]
		}
	}
	return kind
}
