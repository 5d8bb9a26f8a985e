package lgh

import (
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
	"strconv"
	"strings"
	"time"

	"actiond/internal/sys/environ"
)

const (
	defaultPort    = 9418
	requestTimeout = 3 * time.Second
	maxReply       = 1 << 20
)

// ErrRefused means that LGH will not take the request, however often it is sent.
var ErrRefused = errors.New("LGH refused the request")

// The states of a commit status.
const (
	Pending   = "pending"
	Success   = "success"
	Failure   = "failure"
	Error     = "error"
	Cancelled = "cancelled"
)

// Status is one plugin's word on a commit. A later one replaces it.
type Status struct {
	Name    string `json:"plugin"`
	Status  string `json:"status"`
	Summary string `json:"summary,omitempty"`
}

// Client calls LGH's HTTP API.
type Client struct{ URL string }

// NewClient finds LGH by ACTIOND_LGH_URL, or else by its configuration.
func NewClient(env environ.Env) *Client {
	if address := strings.TrimSpace(env["ACTIOND_LGH_URL"]); address != "" {
		if !strings.Contains(address, "://") {
			address = "http://" + address
		}
		return &Client{URL: strings.TrimRight(address, "/")}
	}
	install, _ := Find(env) // the defaults are the best guess then
	host := install.Bind
	if address := net.ParseIP(host); address == nil || address.IsUnspecified() {
		host = "localhost"
	}
	return &Client{URL: "http://" + net.JoinHostPort(host, strconv.Itoa(cmp.Or(install.Port, defaultPort)))}
}

// Ping reports why LGH is not healthy.
func (c *Client) Ping(ctx context.Context) error {
	return succeeded(c.call(ctx, http.MethodGet, "/health", nil))
}

// Post sets a status on a commit.
func (c *Client) Post(ctx context.Context, repo, commit string, status Status) error {
	body, err := json.Marshal(status)
	if err != nil {
		return err
	}
	return succeeded(c.call(ctx, http.MethodPost, statusPath(repo, commit), body))
}

// Report returns LGH's answer about a commit, as it came.
func (c *Client) Report(ctx context.Context, repo, commit string) (code int, body []byte, err error) {
	return c.call(ctx, http.MethodGet, statusPath(repo, commit), nil)
}

func statusPath(repo, commit string) string {
	return "/api/repos/" + url.PathEscape(repo) + "/commits/" + url.PathEscape(commit) + "/status"
}

func (c *Client) call(ctx context.Context, method, path string, body []byte) (code int, reply []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxReply))
	return response.StatusCode, reply, err
}

func succeeded(code int, reply []byte, err error) error {
	switch {
	case err != nil || code < http.StatusMultipleChoices:
		return err
	case code < http.StatusInternalServerError:
		return fmt.Errorf("%w with %d: %.200s", ErrRefused, code, bytes.TrimSpace(reply))
	}
	return fmt.Errorf("LGH answered %d: %.200s", code, bytes.TrimSpace(reply))
}
