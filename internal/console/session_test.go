package console

import (
	"strings"
	"testing"
	"time"
)

func TestAnActionNeedsTheSessionsKeyAndOurOwnOrigin(t *testing.T) {
	r := newRig(t)
	const route = "POST /checks/reload"
	key := signer(token).sign(forKey, r.session)
	r.ask(200, route, "", keyHeader, key, "Sec-Fetch-Site", "same-origin")
	r.ask(401, route, "")
	r.ask(401, route, "", keyHeader, signer(token).sign(forKey, "another session"))
	r.ask(401, route, "", keyHeader, key, "Cookie", "")
	for _, route := range []string{route, "POST /sign-in", "POST /sign-out"} {
		r.ask(403, route, "token="+token, keyHeader, key, "Sec-Fetch-Site", "same-site")
		r.ask(403, route, "token="+token, keyHeader, key, "Origin", "http://127.0.0.1:3001")
	}
}

func TestOnlyAFreshSessionOfThisTokenOpensAPage(t *testing.T) {
	r := newRig(t)
	r.ask(200, "GET /", "", "Cookie", "actiond-3000=planted; actiond-3000="+r.session)
	for _, r.session = range []string{
		"", token, "a.b.c", r.session + "x",
		signer("another token").issue(forSession, time.Now()),
		signer(token).issue(forCode, time.Now()),
		signer(token).issue(forSession, time.Now().Add(-sessionLife)),
	} {
		for _, path := range []string{"/", "/jobs/abcd/log", "/jobs/abcd/log/pages/0", "/nowhere"} {
			if html := r.ask(401, "GET "+path, "").Body.String(); !strings.Contains(html, "actiond open") {
				t.Fatal(html)
			}
		}
	}
}

func TestSigningInTakesAFreshCodeOrTheToken(t *testing.T) {
	r := newRig(t)
	r.ask(200, "POST /sign-in", strings.TrimPrefix(SignInLink("", token), "#"))
	r.ask(200, "POST /sign-in", "token=+"+token+"%0A")
	for _, form := range []string{"", "token=wrong", "code=" + token, "code=" + r.session} {
		r.ask(403, "POST /sign-in", form)
	}
	s := newSessions(token)
	if s.since = s.since.Add(-time.Hour); s.redeem(s.issue(forCode, time.Now().Add(-codeLife-time.Second))) {
		t.Error("an expired code was taken")
	}
}
