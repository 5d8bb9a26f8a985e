package githubfake

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	apiPrefix         = "/api/v3"
	hourlyLimit       = 5000
	installationToken = "made-up-installation-token"
)

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	s.delay()
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	reply := httptest.NewRecorder()
	s.update(func() {
		s.answer(reply, r)
		if reply.Code == http.StatusOK && r.Method == http.MethodGet {
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(reply.Body.Bytes()))
			if reply.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
				reply.Code, reply.Body = http.StatusNotModified, new(bytes.Buffer)
			}
		}
		if reply.Code != http.StatusNotModified {
			s.remaining = max(0, s.remaining-1)
		}
		reply.Header().Set("X-RateLimit-Limit", strconv.Itoa(hourlyLimit))
		reply.Header().Set("X-RateLimit-Remaining", strconv.Itoa(s.remaining))
		reply.Header().Set("X-RateLimit-Reset", number(time.Now().Add(time.Hour).Unix()))
		s.requests = append(s.requests, Request{Method: r.Method, Path: r.URL.Path, Authorization: r.Header.Get("Authorization"), Status: reply.Code})
	})
	s.checkExchange(r, body, reply)
	s.aboutToReply(r)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	forApp := strings.HasSuffix(r.URL.Path, "/installation") || strings.HasSuffix(r.URL.Path, "/access_tokens")
	switch fault, injected := s.takeFault(r.URL.Path); {
	case injected:
		fault.write(w)
	case r.UserAgent() == "":
		refuse(w, http.StatusForbidden, "Request forbidden by administrative rules")
	case cmp.Or(r.Header.Get("X-GitHub-Api-Version"), "2022-11-28") != "2022-11-28":
		refuse(w, http.StatusBadRequest, "Unsupported API version")
	case token == "": // every repository is private
		refuse(w, http.StatusNotFound, "Not Found")
	case forApp && !s.isApp(token), !forApp && !isToken(token):
		refuse(w, http.StatusUnauthorized, "Bad credentials")
	case s.remaining == 0:
		refuse(w, http.StatusForbidden, "API rate limit exceeded")
	case token == TokenWithoutActions && strings.Contains(r.URL.Path, "/actions/"):
		forbid(w, "actions=read")
	case token == TokenWithoutChecks && strings.Contains(r.URL.Path, "/check-runs/"):
		forbid(w, "checks=read")
	default:
		s.routes.ServeHTTP(w, r)
	}
}

func isToken(token string) bool {
	return token == Token || token == TokenWithoutActions || token == TokenWithoutChecks || token == TokenOfWorkflow || token == installationToken
}

func (s *Server) isApp(token string) bool {
	if s.appKey == nil {
		return false
	}
	parsed, err := jwt.Parse(token, func(*jwt.Token) (any, error) { return s.appKey, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithExpirationRequired(), jwt.WithIssuedAt())
	if err != nil {
		return false
	}
	expires, _ := parsed.Claims.GetExpirationTime()
	return time.Until(expires.Time) <= 10*time.Minute
}

func (f Fault) write(w http.ResponseWriter) {
	if f.Location != "" {
		w.Header().Set("Location", f.Location)
	}
	if f.RetryAfter != "" {
		w.Header().Set("Retry-After", f.RetryAfter)
		send(w, f.Status, object{
			"message":           "You have exceeded a secondary rate limit.",
			"documentation_url": "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
		})
		return
	}
	refuse(w, f.Status, http.StatusText(f.Status))
}

func forbid(w http.ResponseWriter, permission string) {
	w.Header().Set("X-Accepted-GitHub-Permissions", permission)
	refuse(w, http.StatusForbidden, "Resource not accessible by personal access token")
}

func refuse(w http.ResponseWriter, status int, message string) {
	send(w, status, object{"message": message, "status": strconv.Itoa(status)})
}

func send(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// page renders the requested page of items, and links to the next.
func page[T any](w http.ResponseWriter, r *http.Request, items []T, render func(T) object) []object {
	query := r.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	current, _ := strconv.Atoi(query.Get("page"))
	size, current = min(cmp.Or(size, 30), 100), max(current, 1)
	if current*size < len(items) {
		query.Set("page", strconv.Itoa(current+1))
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.Path, query.Encode()))
	}
	rendered := []object{}
	for _, item := range items[min(len(items), (current-1)*size):min(len(items), current*size)] {
		rendered = append(rendered, render(item))
	}
	return rendered
}

func number(id int64) string { return strconv.FormatInt(id, 10) }
