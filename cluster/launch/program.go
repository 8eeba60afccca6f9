// Package launch runs nodes of brokerlab or of Apache Kafka as real processes, one process a node.
package launch

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

// Program is a broker that can be run from a file of properties.
type Program struct {
	name, version string
	flags         []string
	// serve and format are command lines that lack the file of properties. Format is nil if no such step is needed.
	serve, format []string
	// jars is the folder of a Java program.
	jars string
}

// Name is "brokerlab" or "kafka".
func (p Program) Name() string { return p.name }

// Version is the release, as the program's own files give it.
func (p Program) Version() string { return p.version }

// Flags is the options of the Java virtual machine that a node runs in, if it runs in one.
func (p Program) Flags() []string { return slices.Clone(p.flags) }

// Brokerlab is the serve command of a brokerlab binary.
func Brokerlab(binary string) Program {
	version := "unknown"
	if info, err := buildinfo.ReadFile(binary); err == nil {
		version = info.Main.Version
	}
	return Program{name: "brokerlab", version: version, serve: []string{binary, "serve"}}
}

// kafkaClusterID is any valid id: all the nodes of a cluster must be formatted with the same one.
const kafkaClusterID = "YnJva2VybGFiLWxhdW5jaA"

// These are what Kafka's start scripts pick.
var (
	kafkaServerHeap = []string{"-Xms1G", "-Xmx1G"}
	kafkaToolHeap   = []string{"-Xmx256M"}
	kafkaTuning     = []string{
		"-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35",
		"-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxInlineLevel=15", "-Djava.awt.headless=true",
	}
)

var kafkaJar = regexp.MustCompile(`^kafka_[0-9.]+-([0-9.]+(?:-SNAPSHOT)?)\.jar$`)

// These trade peak speed for a quick start.
var (
	lightHeap   = []string{"-Xms128M", "-Xmx512M"}
	lightTuning = []string{
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-XX:+UnlockDiagnosticVMOptions",
		"-XX:-BytecodeVerificationRemote", "-Djava.awt.headless=true",
	}
)

// Kafka is Apache Kafka, from a release's folder or from a folder of its jars. It runs on the java that PATH gives.
func Kafka(home string) (Program, error) { return kafka(home, kafkaServerHeap, kafkaTuning) }

// LightKafka is Kafka in a Java virtual machine that is set up to start quickly, for light loads.
func LightKafka(home string) (Program, error) { return kafka(home, lightHeap, lightTuning) }

func kafka(home string, serverHeap, tuning []string) (Program, error) {
	jars, version, err := findJars(home)
	if err != nil {
		return Program{}, err
	}
	java, err := exec.LookPath("java")
	if err != nil {
		return Program{}, fmt.Errorf("java is needed to run Kafka: %w", err)
	}
	command := func(heap []string, main ...string) []string {
		// Native libraries are unpacked into the node's own folder, because a killed node leaves them behind.
		rest := []string{"-Dlog4j2.level=INFO", "-Djava.io.tmpdir=.", "-cp", filepath.Join(jars, "*")}
		return slices.Concat([]string{java}, heap, tuning, rest, main)
	}
	return Program{
		name:    "kafka",
		version: version,
		jars:    jars,
		flags:   slices.Concat(serverHeap, tuning),
		serve:   command(serverHeap, "kafka.Kafka"),
		format:  command(kafkaToolHeap, "kafka.tools.StorageTool", "format", "--cluster-id", kafkaClusterID),
	}, nil
}

func findJars(home string) (dir, version string, err error) {
	if home, err = filepath.Abs(home); err != nil {
		return "", "", err
	}
	for _, dir := range []string{filepath.Join(home, "libs"), home} {
		entries, err := os.ReadDir(dir)
		if err != nil && dir == home {
			return "", "", fmt.Errorf("cannot read Kafka's folder: %w", err)
		}
		for _, entry := range entries {
			if match := kafkaJar.FindStringSubmatch(entry.Name()); match != nil {
				return dir, match[1], nil
			}
		}
	}
	return "", "", fmt.Errorf("%s does not hold Kafka: there is no kafka_SCALA-VERSION.jar in it or in its libs folder", home)
}

// WithArgs is the program with more arguments for its nodes, ahead of the file of properties.
func (p Program) WithArgs(args ...string) Program {
	p.serve = slices.Concat(p.serve, args)
	return p
}
