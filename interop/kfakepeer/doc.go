// Package kfakepeer is what the benchmark compares the simulator with: franz-go on kfake, on the fake clock of
// testing/synctest. That clock exists only in a test, so the benchmark runs the binary that go test -c builds here.
package kfakepeer
