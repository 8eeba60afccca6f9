package harness

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

// tool is the path of something that "make interop-tools" installs.
func tool(path string) string { return filepath.Join(checkout, "interop", ".tools", path) }

// Jars is the folder of Apache Kafka's jars.
func Jars() string { return tool("jars") }

// Command is a program and its first arguments.
func Command(program string, first ...string) servetest.Program {
	return func(args ...string) *exec.Cmd { return exec.Command(program, slices.Concat(first, args)...) }
}

// Java runs a class, such as org.apache.kafka.tools.TopicCommand, or a single .java file, with Apache Kafka's jars
// on the class path. The JVM is tuned to start quickly, which makes it unfit for benchmarks.
func Java(classOrFile string) servetest.Program { return java("jars/*", classOrFile) }

// Connect is Java with the jars of Kafka Connect and MirrorMaker 2.
func Connect(class string) servetest.Program { return java("connect/*", class) }

func java(jars, classOrFile string) servetest.Program {
	return Command("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", tool(jars), classOrFile)
}

// Python runs a script with the packages of requirements.txt, and its output unbuffered.
func Python(script string) servetest.Program { return Command(tool("python/bin/python"), "-u", script) }

// Node runs a script that lies under interop/, with the packages of package.json.
func Node(script string) servetest.Program { return Command("node", script) }

// Go builds a main package, given by its path from the test's folder.
func Go(t testing.TB, mainPackage string) servetest.Program {
	t.Helper()
	servetest.Must(t, build(".", mainPackage))
	return Command(filepath.Join(binaries, filepath.Base(mainPackage)))
}
