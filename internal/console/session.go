package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// codeLife is how long a link from SignInLink works.
	codeLife    = 2 * time.Minute
	sessionLife = 30 * 24 * time.Hour

	// keyHeader carries the half of a session that actions need. A browser sends
	// its cookies to every port of a host, but keeps the key for this port's pages.
	keyHeader = "Actiond-Key"
)

// What a signature is for, so that none can stand for another.
const (
	forCode    = "console code"
	forSession = "console session"
	forKey     = "console key"
)

// signer makes and verifies tickets of the form ISSUED.NONCE.SIGNATURE.
type signer string

func (s signer) sign(purpose, text string) string {
	mac := hmac.New(sha256.New, []byte(s))
	mac.Write([]byte(purpose + "\n" + text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (s signer) issue(purpose string, now time.Time) string {
	text := strconv.FormatInt(now.UnixMicro(), 36) + "." + rand.Text()
	return text + "." + s.sign(purpose, text)
}

// issuedAt is the zero time for anything but a ticket of ours.
func (s signer) issuedAt(purpose, ticket string) time.Time {
	parts := strings.Split(ticket, ".")
	micros, err := strconv.ParseInt(parts[0], 36, 64)
	if err != nil || len(parts) != 3 || !same(parts[2], s.sign(purpose, parts[0]+"."+parts[1])) {
		return time.Time{}
	}
	return time.UnixMicro(micros)
}

func same(a, b string) bool { return hmac.Equal([]byte(a), []byte(b)) }

// SignInLink adds a one-time code to the address of a page. The code is in the
// fragment, which no server, proxy or link preview gets to see.
func SignInLink(address, token string) string {
	return address + "#code=" + signer(token).issue(forCode, time.Now())
}

type sessions struct {
	signer
	since time.Time // a code from before may have been spent on the last daemon

	mu    sync.Mutex
	spent map[string]time.Time
}

func newSessions(token string) *sessions {
	return &sessions{signer: signer(token), since: time.Now().Truncate(time.Microsecond), spent: map[string]time.Time{}}
}

func (s *sessions) redeem(code string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.spent, func(_ string, issued time.Time) bool { return time.Since(issued) > codeLife })
	issued := s.issuedAt(forCode, code)
	if _, spent := s.spent[code]; spent || issued.Before(s.since) || time.Since(issued) > codeLife {
		return false
	}
	s.spent[code] = issued
	return true
}

// cookie is named after the port, so that two services do not sign each other out.
func cookie(r *http.Request, value string, maxAge int) *http.Cookie {
	return &http.Cookie{
		Name: "actiond-" + (&url.URL{Host: r.Host}).Port(), Value: value, Path: "/", MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	}
}

func (s *sessions) signIn(w http.ResponseWriter, r *http.Request) {
	code, token := r.PostFormValue("code"), strings.TrimSpace(r.PostFormValue("token"))
	switch {
	case code != "" && !s.redeem(code):
		http.Error(w, "This link was used already or has expired. Run `actiond open` for a new one.", http.StatusForbidden)
	case code == "" && !same(token, string(s.signer)):
		http.Error(w, "That is not this service's token. `actiond token` prints it.", http.StatusForbidden)
	default:
		session := s.issue(forSession, time.Now())
		http.SetCookie(w, cookie(r, session, int(sessionLife.Seconds())))
		writeJSON(w, outcome{Key: s.sign(forKey, session)})
	}
}

func (s *sessions) signOut(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, cookie(r, "", -1))
	writeJSON(w, outcome{Location: "/"})
}

// admits looks at every cookie of our name, since a page on another port can add one.
func (s *sessions) admits(r *http.Request) bool {
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	for _, given := range r.CookiesNamed(cookie(r, "", 0).Name) {
		if time.Since(s.issuedAt(forSession, given.Value)) < sessionLife && (reads || same(r.Header.Get(keyHeader), s.sign(forKey, given.Value))) {
			return true
		}
	}
	return false
}

func (s *sessions) require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case s.admits(r):
			next.ServeHTTP(w, r)
		case r.Method != http.MethodGet:
			http.Error(w, "This browser is not signed in. Run `actiond open`, then try again.", http.StatusUnauthorized)
		case r.Header.Get("Sec-Fetch-Mode") == "navigate" && numericHost(r) != "":
			http.Redirect(w, r, "http://"+numericHost(r)+r.URL.RequestURI(), http.StatusSeeOther)
		default:
			render(w, r, http.StatusUnauthorized, page{title: "Sign in", refresh: slowly, body: signInPage()})
		}
	})
}

// numericHost is the address that a request for localhost arrived at, or empty. `actiond open`
// signs in there, because another user may listen on localhost's other address.
func numericHost(r *http.Request) string {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok || !local.IP.IsLoopback() || r.Host != "localhost:"+strconv.Itoa(local.Port) {
		return ""
	}
	return local.String()
}
