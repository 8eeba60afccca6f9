package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is what --version prints after the program's name. Go takes the module's version from the tag or commit
// that was built, and calls it "(devel)" when it knows neither.
func version() string {
	module := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		module = build.Main.Version
	}
	return fmt.Sprintf("%s %s %s/%s", module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
