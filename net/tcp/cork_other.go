//go:build !linux

package tcp

// cork does nothing here. The nearest thing on macOS, TCP_NOPUSH, does not send what it held when it is cleared.
func cork(int, bool) {}
