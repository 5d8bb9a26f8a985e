// Package github is the adapter to GitHub's REST API. A Client can only read; changes take a Writer.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	gogithub "github.com/google/go-github/v93/github"
	"golang.org/x/net/http/httpproxy"

	"actiond/internal/core/fault"
	"actiond/internal/sys/environ"
)

const (
	requestTimeout = 30 * time.Second // GitHub itself gives up after 10
	serverPause    = 200 * time.Millisecond
	maxPatience    = 5 * time.Second // a longer rate limit is the caller's to wait for
)

// Settings are the caller's. Nothing is taken from this process's environment,
// since a daemon serves many callers.
type Settings struct {
	Env   []string
	GHBin string // the gh program; default "gh"
}

// Client reads one repository. It is safe for concurrent use.
type Client struct {
	repo        Repo
	site        site
	credentials *credentials
	network     *http.Transport
	api         *gogithub.Client
	memory      *memory // nil but for a Writer's
}

// NewClient checks the settings. Credentials are fetched by the first request.
func NewClient(repo Repo, settings Settings) (*Client, error) {
	if !repo.valid() {
		return nil, fault.New(fault.Usage, "%q is not a repository: write it as OWNER/NAME", repo)
	}
	env := environ.Parse(settings.Env)
	c := &Client{repo: repo, network: newNetwork(env)}
	var err error
	if c.site, err = siteFor(repo.Host, env); err != nil {
		return nil, err
	}
	if c.credentials, err = c.findCredentials(env, settings.GHBin); err != nil {
		return nil, err
	}
	c.api, err = c.newAPI(readOnly{c}, gogithub.WithRateLimitRedirectionalEndpoints())
	return c, err
}

// Repo is the repository that the client reads.
func (c *Client) Repo() Repo { return c.repo }

// Close drops the client's idle connections.
func (c *Client) Close() { c.network.CloseIdleConnections() }

func (c *Client) newAPI(transport http.RoundTripper, option gogithub.ClientOptionsFunc) (*gogithub.Client, error) {
	base := c.site.api.String()
	return gogithub.NewClient(option, gogithub.WithTransport(transport), gogithub.WithURLs(&base, &base),
		gogithub.WithUserAgent("actiond"), gogithub.WithTimeout(requestTimeout))
}

func newNetwork(env environ.Env) *http.Transport {
	proxy := (&httpproxy.Config{
		HTTPSProxy: cmp.Or(env["HTTPS_PROXY"], env["https_proxy"]),
		NoProxy:    cmp.Or(env["NO_PROXY"], env["no_proxy"]),
	}).ProxyFunc()
	return &http.Transport{
		Proxy:                 func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
		DialContext:           (&net.Dialer{Timeout: requestTimeout}).DialContext,
		TLSHandshakeTimeout:   requestTimeout,
		ResponseHeaderTimeout: requestTimeout,
		ForceAttemptHTTP2:     true,
		MaxIdleConnsPerHost:   32,
		IdleConnTimeout:       time.Minute,
	}
}

var errReadOnly = errors.New("this client only reads from GitHub")

// readOnly is a Client's only way to the token.
type readOnly struct{ client *Client }

func (t readOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet {
		return nil, errReadOnly
	}
	return t.client.authorized(r)
}

// authorized adds the token to a request for the API's own origin, and refuses any other, redirects included.
func (c *Client) authorized(r *http.Request) (*http.Response, error) {
	if api := c.site.api; r.URL.Scheme != api.Scheme || r.URL.Host != api.Host {
		return nil, fmt.Errorf("refused a redirect to another host, %s", r.URL.Host)
	}
	token, err := c.credentials.get(r.Context())
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+token)
	return c.network.RoundTrip(r)
}

// call makes a request, and once more after a server's fault or a short rate limit.
func (c *Client) call(ctx context.Context, request func() error) error {
	for retried := false; ; retried = true {
		err := request()
		if err == nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		failure := c.explain(err)
		wait := max(serverPause, time.Until(failure.RetryAt))
		if retried || wait > maxPatience || failure.Kind != Unavailable && failure.Kind != RateLimited {
			return failure
		}
		if err := Pause(ctx, wait); err != nil {
			return err
		}
	}
}

// Pause waits between two requests, or until ctx is done.
func Pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Reply describes the answer to a conditional request.
type Reply struct {
	ETag      string
	Unchanged bool      // GitHub answered 304, which costs no quota
	More      bool      // there is another page
	Time      time.Time // by GitHub's clock; zero if it did not say
}

// get reads an escaped path below the repository into result, unless it still has the given ETag.
func (c *Client) get(ctx context.Context, path string, query url.Values, etag string, result any) (Reply, error) {
	address := "repos/" + c.repo.String() + path
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	if c.memory != nil && etag == "" {
		return c.getRemembered(ctx, address, result)
	}
	return c.fetch(ctx, address, etag, result)
}

func (c *Client) fetch(ctx context.Context, address, etag string, result any) (reply Reply, err error) {
	err = c.call(ctx, func() error {
		request, err := c.api.NewRequest(ctx, http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		if etag != "" {
			request.Header.Set("If-None-Match", etag)
		}
		response, err := c.api.Do(request, result)
		if response != nil && response.StatusCode == http.StatusNotModified {
			reply = Reply{ETag: etag, Unchanged: true}
			return nil
		}
		if err == nil {
			reply = Reply{ETag: response.Header.Get("ETag"), More: response.NextPage != 0}
			reply.Time, _ = http.ParseTime(response.Header.Get("Date"))
		}
		return err
	})
	return reply, err
}

// orMissing blames a 404 on the thing asked for, once the repository proves readable.
func (c *Client) orMissing(ctx context.Context, err error, thing string) error {
	if other := c.unlessAbsent(ctx, err); err == nil || other != nil {
		return other
	}
	return &Error{Kind: NotFound, Cause: fmt.Sprintf("%s has no %s", c.repo, thing), Remedy: "check the id, or leave it out for the latest failure"}
}
