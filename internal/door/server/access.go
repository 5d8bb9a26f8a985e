package server

import (
	"context"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"actiond/internal/door/route"
)

const tokenHeader = "X-ActionD-Token"

// HasToken reports whether the request bears one of the tokens.
func HasToken(r *http.Request, tokens ...string) bool {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		bearer = ""
	}
	for _, given := range []string{bearer, r.Header.Get(tokenHeader), r.URL.Query().Get("token")} {
		for _, token := range tokens {
			if token != "" && subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1 {
				return true
			}
		}
	}
	return false
}

// Require refuses the requests that admits does not.
func Require(admits func(*http.Request) bool, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !admits(r) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the token is missing or wrong; `actiond token` prints it", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

type anonymousKey struct{}

func anonymous(r *http.Request) bool { return r.Context().Value(anonymousKey{}) != nil }

// Mount puts the API on a mux that the network reaches.
func (a API) Mount(mux *http.ServeMux, admits func(*http.Request) bool) {
	mux.Handle("/api/", Require(admits, a))
	mux.Handle("/metrics", Require(admits, a))
	for _, operation := range a.Operations {
		switch operation.Access {
		case route.SocketOnly:
			mux.HandleFunc(operation.Pattern, func(w http.ResponseWriter, _ *http.Request) {
				http.Error(w, "this route is served on the daemon's socket only", http.StatusForbidden)
			})
		case route.Open:
			mux.HandleFunc(operation.Pattern, func(w http.ResponseWriter, r *http.Request) {
				if !admits(r) {
					r = r.WithContext(context.WithValue(r.Context(), anonymousKey{}, true))
				}
				a.ServeHTTP(w, r)
			})
		}
	}
}

// Site says under which names, and for which pages, the TCP listener answers.
type Site struct {
	Names   []string // beside localhost and addresses
	Origins []string // beside its own; "*" stands for all
}

// Guard keeps other sites' pages out: by Host those that point their own name
// at us, and by Origin those that call us from the browser.
func (s Site) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		w.Header().Add("Vary", "Origin")
		switch {
		case !s.knowsHost(r.Host):
			http.Error(w, "this host name is not ours; use localhost, or list its origin in ACTIOND_CORS_ORIGIN", http.StatusForbidden)
			return
		case origin == "" || origin == "http://"+r.Host:
		case !s.allowsOrigin(origin):
			http.Error(w, "this origin is not allowed; list it in ACTIOND_CORS_ORIGIN", http.StatusForbidden)
			return
		default:
			// Never Allow-Credentials: another origin must bring the token itself.
			w.Header().Set("Access-Control-Allow-Origin", origin)
			if r.Method == http.MethodOptions {
				w.Header().Set("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE")
				w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, "+tokenHeader)
				w.WriteHeader(http.StatusNoContent)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func (s Site) knowsHost(host string) bool {
	name := strings.TrimSuffix((&url.URL{Host: host}).Hostname(), ".")
	same := func(known string) bool { return known != "" && strings.EqualFold(known, name) }
	_, err := netip.ParseAddr(name) // nobody can point an address elsewhere
	return err == nil || same("localhost") || slices.ContainsFunc(s.Names, same) || slices.ContainsFunc(s.Origins, func(origin string) bool {
		address, err := url.Parse(origin)
		return err == nil && same(address.Hostname())
	})
}

func (s Site) allowsOrigin(origin string) bool {
	// Where ActionD's own console is served and developed.
	consoles := []string{"http://localhost:3000", "http://localhost:3001", "http://127.0.0.1:3000", "http://127.0.0.1:3001"}
	return slices.ContainsFunc(slices.Concat(s.Origins, consoles), func(allowed string) bool { return allowed == "*" || strings.EqualFold(allowed, origin) })
}
