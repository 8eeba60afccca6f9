// Package direct makes short system calls without telling Go's scheduler, on Linux. Elsewhere they are ordinary.
//
// An ordinary call from an idle process wakes the runtime's monitor thread, which then polls every 20 µs and hands
// the caller's processor to another thread. A broker goes idle between any two requests, so it would pay that for
// each one. The price of a direct call is that it holds its processor, and any collection, until it returns.
package direct
