// Package client talks to the daemon, and starts it when it is not running.
package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/sys/build"
	"actiond/internal/sys/home"
	"actiond/internal/sys/world"
)

const (
	// reconnects is how often in a row the daemon may vanish before we give up.
	reconnects = 5
	// handoverPatience is how long a service may take to become a newer binary.
	handoverPatience = 5 * time.Second
	handoverPoll     = 5 * time.Millisecond
)

// ErrNotRunning comes from a client that may not start the daemon.
var ErrNotRunning = errors.New("the daemon is not running")

// Client is safe for concurrent use.
type Client struct {
	home    home.Dir
	dial    Dial // nil for the daemon's socket
	start   bool
	standby *standby
}

// New returns a client that starts the daemon on demand.
func New(dir home.Dir) *Client { return &Client{home: dir, start: true} }

// Existing returns a client that leaves the daemon as it finds it.
func Existing(dir home.Dir) *Client { return &Client{home: dir} }

// Over returns a client for an engine in this process.
func Over(dial Dial) *Client { return &Client{dial: dial} }

// Send implements route.Sender. It tries again while the daemon comes or goes.
func (c *Client) Send(ctx context.Context, call route.Request) (io.ReadCloser, error) {
	var content []byte
	if call.Body != nil {
		var err error
		if content, err = json.Marshal(call.Body); err != nil {
			return nil, err
		}
	}
	address := (&url.URL{Scheme: "http", Host: "actiond", Path: call.Path, RawQuery: call.Query.Encode()}).String()
	var patience time.Duration
	for attempt := 1; ; attempt++ {
		request, err := http.NewRequest(call.Method, address, bytes.NewReader(content))
		if err != nil {
			return nil, err
		}
		conn, err := c.connect(ctx, call.Path, patience)
		if err != nil {
			return nil, err
		}
		reply, err := c.exchange(ctx, conn, request, call.Expected)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case isFrozen(err):
			return nil, err
		case err == nil && reply.StatusCode == http.StatusMisdirectedRequest && c.standby != nil:
			reply.Body.Close()
			c.standby.refused.Store(true)
			continue
		case err == nil && reply.StatusCode < http.StatusMultipleChoices:
			return reply.Body, nil
		case err == nil:
			message, _ := io.ReadAll(reply.Body) // the status alone still tells the kind
			reply.Body.Close()
			if _, isDaemon := conn.(watchedConn); isDaemon && lacksRoute(reply, message) {
				return nil, errors.New("the running daemon is another version of actiond, and lacks this command; " +
					"an older one is replaced once it is idle, or `actiond stop --force` ends it and its work now")
			}
			if err = fault.New(api.KindOf(reply.StatusCode), "%s", strings.TrimSpace(string(message))); reply.StatusCode != http.StatusServiceUnavailable {
				return nil, err
			}
			if reply.Header.Get(api.HeaderRestart) != "" {
				patience = handoverPatience
			}
		}
		if attempt > reconnects {
			return nil, fmt.Errorf("lost the daemon: %w; see %s", err, c.home.DaemonLog())
		}
		time.Sleep(handoverPoll << attempt)
	}
}

// lacksRoute spots the router's own refusal from another binary, as when a busy daemon has outlived an upgrade.
func lacksRoute(reply *http.Response, message []byte) bool {
	unrouted := reply.StatusCode == http.StatusMethodNotAllowed || bytes.HasPrefix(message, []byte("404 page not found"))
	return unrouted && reply.Header.Get(api.HeaderBuilt) != strconv.FormatInt(build.Current().Built, 10)
}

// exchange uses the connection once. A command makes too few requests to gain
// from a pool, and each of its goroutines would add to every command's time.
func (c *Client) exchange(ctx context.Context, conn net.Conn, request *http.Request, expected any) (*http.Response, error) {
	unwatch := context.AfterFunc(ctx, func() { conn.Close() })
	body := &replyBody{release: func() error { unwatch(); return conn.Close() }}
	if daemon, isDaemon := conn.(watchedConn); isDaemon {
		if err := c.introduce(request.Header, daemon); err != nil {
			return nil, errors.Join(err, body.Close())
		}
	}
	writeErr := request.Write(conn) // a refusal may have come before all was sent
	if isFrozen(writeErr) {
		return nil, errors.Join(writeErr, body.Close())
	}
	_, _ = json.Marshal(expected) // has the library study the type while the daemon works
	reply, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err != nil {
		body.Close()
		return nil, cmp.Or(writeErr, err)
	}
	body.Reader, reply.Body = reply.Body, body
	return reply, nil
}

// introduce tells the daemon who is asking.
func (c *Client) introduce(header http.Header, daemon watchedConn) error {
	token, err := c.home.Token()
	if header.Set("Authorization", "Bearer "+token); err != nil || !c.start {
		return err
	}
	binary := build.Current()
	header.Set(api.HeaderVersion, binary.Version)
	header.Set(api.HeaderBuilt, strconv.FormatInt(binary.Built, 10))
	header.Set(api.HeaderProgram, url.QueryEscape(binary.Program))
	if database := os.Getenv(home.DatabaseVariable); database != "" {
		header.Set(api.HeaderDatabase, memo.Key(database))
	}
	header.Set(api.HeaderWorld, world.Current().String())
	if world.Sees(world.Peer(daemon.Conn)) {
		header.Set(api.HeaderSeen, "yes")
	}
	return nil
}

type replyBody struct {
	io.Reader
	release func() error
}

func (b *replyBody) Close() error { return b.release() }
