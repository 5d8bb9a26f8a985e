package github

import (
	"context"
	"encoding/json"
	"sync"
)

// memoryBytes holds the replies of some thousand chains.
const memoryBytes = 32 << 20

// memory keeps replies with their ETags, since asking again with one costs no quota.
type memory struct {
	mu      sync.Mutex
	replies map[string]remembered
	bytes   int
}

type remembered struct {
	Reply
	body json.RawMessage
}

func (c *Client) getRemembered(ctx context.Context, address string, result any) (Reply, error) {
	m := c.memory
	m.mu.Lock()
	known := m.replies[address]
	m.mu.Unlock()
	var body json.RawMessage
	reply, err := c.fetch(ctx, address, known.ETag, &body)
	if err != nil {
		return reply, err
	}
	if !reply.Unchanged {
		known = remembered{reply, body}
		m.mu.Lock()
		if m.bytes += len(body); m.replies == nil || m.bytes > memoryBytes {
			m.replies, m.bytes = map[string]remembered{}, len(body)
		}
		m.replies[address] = known
		m.mu.Unlock()
	}
	known.Time = reply.Time
	if result != nil && json.Unmarshal(known.body, result) != nil {
		return reply, unavailable(c.site.api.Host + " sent a reply of an unexpected form")
	}
	return known.Reply, nil
}
