// Package manual holds the tests of the manual. They type the commands of the README and of every guide into a shell in a
// copy of the checkout, and follow every link.
package manual
