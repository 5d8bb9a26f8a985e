package client

import (
	"context"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Dial connects to an engine in this process.
type Dial func(context.Context) (net.Conn, error)

// standby is the engine in this process that takes over where the daemon cannot act for us.
type standby struct {
	open func() (Dial, error)
	// Either lasts, because a run can be cancelled only in the engine that has it.
	refused, unreachable atomic.Bool
}

// WithStandby makes the client turn to the engine that open starts, if the daemon
// cannot be reached from here or cannot give checks what this process sees.
func (c *Client) WithStandby(open func() (Dial, error)) *Client {
	c.standby = &standby{open: sync.OnceValues(open)}
	return c
}

// takes reports whether a request goes to the standby. Some are about what only a daemon has.
func (s *standby) takes(path string) bool {
	if s == nil {
		return false
	}
	isUnder := func(prefix string) bool { return strings.HasPrefix(path, prefix) }
	needsDaemon := slices.ContainsFunc([]string{"/api/daemon", "/api/watches", "/api/chains"}, isUnder)
	return s.unreachable.Load() || s.refused.Load() && !needsDaemon
}

func (s *standby) dial(ctx context.Context) (net.Conn, error) {
	dial, err := s.open()
	if err != nil {
		return nil, err
	}
	return dial(ctx)
}
