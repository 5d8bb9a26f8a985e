package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"
)

// codeLife is how long a link from SignInLink works.
const codeLife = 2 * time.Minute

// What a signature is for, so that none can stand for another.
const (
	forCode    = "console code"
	forOwnCode = "console code for this user"
	forKey     = "console key"
	forFile    = "console sessions"
)

// signer signs with the service's token.
type signer string

func (s signer) sign(purpose, text string) string {
	mac := hmac.New(sha256.New, []byte(s))
	mac.Write([]byte(purpose + "\n" + text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// issueCode returns ISSUED.NONCE.SIGNATURE.
func (s signer) issueCode(purpose string, now time.Time) string {
	text := strconv.FormatInt(now.UnixMicro(), 36) + "." + rand.Text()
	return text + "." + s.sign(purpose, text)
}

// issuedAt is the zero time for anything but a code of ours.
func (s signer) issuedAt(purpose, code string) time.Time {
	parts := strings.Split(code, ".")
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
	return address + "#code=" + signer(token).issueCode(forCode, time.Now())
}

// OwnSignInLink is for a command line, which anyone on the machine can read. It works for no other user there.
func OwnSignInLink(address, token string) string {
	return address + "#code=" + signer(token).issueCode(forOwnCode, time.Now())
}

// codes lets each code work once.
type codes struct {
	signer
	since time.Time // a code from before may have been spent on the last daemon

	mu    sync.Mutex
	spent map[string]time.Time
}

func newCodes(token string) *codes {
	return &codes{signer: signer(token), since: time.Now().Truncate(time.Microsecond), spent: map[string]time.Time{}}
}

func (c *codes) redeem(code string, isOtherUser bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.spent, func(_ string, issued time.Time) bool { return time.Since(issued) > codeLife })
	issued := c.issuedAt(forCode, code)
	if issued.IsZero() && !isOtherUser {
		issued = c.issuedAt(forOwnCode, code)
	}
	_, spent := c.spent[code]
	if spent || issued.Before(c.since) || time.Since(issued) > codeLife {
		return false
	}
	c.spent[code] = issued
	return true
}
