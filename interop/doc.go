// Package interop tests brokerlab with programs that the root module's tests must not need, such as kcat and
// strace. A program that is missing fails its tests.
package interop
