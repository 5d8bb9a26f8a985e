package console

import (
	"net"
	"net/http"
	"strconv"
	"strings"
)

// A browser sends its cookies to every port of a host, so a session has none. Its key is in the local storage of this
// one origin. A page's address alone gives the sign-in page, whose script then asks for the page with the key.
const (
	keyHeader = "Actiond-Key"
	keyField  = "key" // for a download, which takes a form and so cannot have a header
)

func keyOf(r *http.Request) string {
	if key := r.Header.Get(keyHeader); key != "" {
		return key
	}
	return r.PostFormValue(keyField)
}

func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	code, token := r.PostFormValue("code"), strings.TrimSpace(r.PostFormValue("token"))
	switch {
	case code != "" && !c.codes.redeem(code, isFromOtherUser(r)):
		http.Error(w, "This link was used already, has expired or is another user's. "+
			"Run `actiond open --print` for a new one.", http.StatusForbidden)
	case code == "" && !same(token, string(c.codes.signer)):
		http.Error(w, "That is not this service's token. `actiond token` prints it.", http.StatusForbidden)
	default:
		data(c.beginSession).ServeHTTP(w, r)
	}
}

func (c *console) beginSession(r *http.Request) (outcome, error) {
	key, err := c.sessions.begin(keyOf(r))
	return outcome{Key: key}, err
}

func (c *console) signOut(r *http.Request) (outcome, error) {
	return outcome{Location: "/"}, c.sessions.end(keyOf(r))
}

func (c *console) requireSession(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case c.sessions.isOpen(keyOf(r)):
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
