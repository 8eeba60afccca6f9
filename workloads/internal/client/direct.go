package client

import (
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// NewDirect returns a client that keeps no metadata, for an owner that knows whom to ask. It reconnects almost at once.
func NewDirect(h host.Host, clientID string, step func()) *Client {
	config, _ := ParseConfig(settings.Consumer.Values(map[string]string{"client.id": clientID, "reconnect.backoff.ms": "10"}))
	config.direct = true
	return New(h, config, step)
}

// Node is the broker that has an id and an address.
func (c *Client) Node(id int32, addr string) *Node { return c.learnNode(id, addr) }

// Losses counts the node's connections that have ended or failed to open.
func (n *Node) Losses() int { return n.losses }
