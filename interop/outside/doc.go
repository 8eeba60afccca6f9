// Package outside tests brokertest as a dependency: from a module of its own, in a folder outside the repository.
package outside
