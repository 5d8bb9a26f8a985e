package github

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	gogithub "github.com/google/go-github/v93/github"

	"actiond/internal/core/fault"
	"actiond/internal/core/logline"
	"actiond/internal/logs/redact"
)

// Kind is what went wrong.
type Kind string

// The kinds of error.
const (
	NoToken        Kind = "no_token"
	BadCredentials Kind = "bad_credentials"
	NoAccess       Kind = "no_access"
	NotFound       Kind = "not_found"
	RateLimited    Kind = "rate_limited"
	LogMissing     Kind = "log_missing"
	LogExpired     Kind = "log_expired"
	Refused        Kind = "refused" // a write
	Unavailable    Kind = "unavailable"
)

// Error is a failed request to GitHub, with what to do about it.
type Error struct {
	Kind    Kind
	Cause   string
	Remedy  string
	RetryAt time.Time // for RateLimited
}

func (e *Error) Error() string { return e.Cause + ": " + e.Remedy }

// Unwrap classes the error for exit codes and HTTP statuses.
func (e *Error) Unwrap() error {
	kind := fault.Internal
	switch {
	case e.Kind == NotFound:
		kind = fault.NotFound
	case e.Permanent():
		kind = fault.Usage
	}
	return fault.New(kind, "%s", e.Error())
}

// Permanent reports whether asking again later would be of no use.
func (e *Error) Permanent() bool {
	return e.Kind != RateLimited && e.Kind != Unavailable && e.Kind != LogMissing
}

// KindOf returns the kind of err, or "" if it is not an [Error].
func KindOf(err error) Kind {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Kind
	}
	return ""
}

// secondaryWait is GitHub's advice when a secondary limit names no time.
const secondaryWait = time.Minute

// explain turns an error of go-github into an [Error]. A 404 is blamed on the repository.
func (c *Client) explain(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if limit, ok := errors.AsType[*gogithub.RateLimitError](err); ok {
		return rateLimited("hourly", retryAfter(limit.Response, time.Until(limit.Rate.Reset.Time)))
	}
	if limit, ok := errors.AsType[*gogithub.AbuseRateLimitError](err); ok {
		if limit.RetryAfter != nil {
			return rateLimited("secondary", *limit.RetryAfter)
		}
		return rateLimited("secondary", secondaryWait)
	}
	refusal, ok := errors.AsType[*gogithub.ErrorResponse](err)
	if !ok {
		return unavailable(fmt.Sprintf("could not read from %s (%s)", c.site.api.Host, quote(err.Error())))
	}
	reply, said := refusal.Response, quote(refusal.Message)
	switch status := reply.StatusCode; {
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && reply.Header.Get("Retry-After") != "":
		return rateLimited("secondary", retryAfter(reply, secondaryWait))
	case status == http.StatusUnauthorized:
		return &Error{Kind: BadCredentials,
			Cause:  fmt.Sprintf("%s rejected %s (%s)", c.site.api.Host, c.credentials.source, said),
			Remedy: "renew it, or unset it and run `gh auth login --hostname " + c.site.host + "`"}
	case status == http.StatusForbidden:
		remedy := "give it read access to Actions, and authorise it for the organisation if that uses SSO"
		if needed := reply.Header.Get("X-Accepted-GitHub-Permissions"); needed != "" {
			remedy = "give it the permission " + quote(needed)
		}
		return &Error{Kind: NoAccess, Cause: fmt.Sprintf("%s may not read %s (%s)", c.credentials.source, c.repo, said), Remedy: remedy}
	case status == http.StatusNotFound:
		return &Error{Kind: NotFound,
			Cause:  fmt.Sprintf("repository %s was not found on %s", c.repo, c.site.api.Host),
			Remedy: "check its name; if it is private, give " + c.credentials.source + " access to it"}
	case status == http.StatusGone:
		return &Error{Kind: LogExpired, Cause: "GitHub has deleted the log", Remedy: "run the workflow again for a new one"}
	}
	return unavailable(fmt.Sprintf("%s answered %d (%s)", c.site.api.Host, reply.StatusCode, said))
}

func unavailable(cause string) *Error {
	return &Error{Kind: Unavailable, Cause: cause, Remedy: "check the network, GH_HOST and GH_API_BASE, or try again later"}
}

func rateLimited(which string, wait time.Duration) *Error {
	wait = max(0, wait)
	return &Error{Kind: RateLimited, RetryAt: time.Now().Add(wait),
		Cause:  "GitHub's " + which + " rate limit is reached",
		Remedy: fmt.Sprintf("try again in %s, or use another account's token or a GitHub App", wait.Round(time.Second))}
}

func retryAfter(reply *http.Response, otherwise time.Duration) time.Duration {
	if seconds, err := strconv.Atoi(reply.Header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second
	}
	return otherwise
}

// quote makes a server's words safe to show.
func quote(text string) string { return logline.Shorten(redact.String(logline.Clean(text)), 300) }
