package console

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAnActionNeedsTheSessionsKeyAndOurOwnOrigin(t *testing.T) {
	r := newRig(t)
	const route = "POST /checks/reload"
	r.ask(200, route, "", "Sec-Fetch-Site", "same-origin")
	r.ask(401, route, "", keyHeader, "")
	r.ask(401, route, "", keyHeader, "another session")
	for _, route := range []string{route, "POST /sign-in", "POST /sign-out", "POST /jobs/abcd/log"} {
		r.ask(403, route, "token="+token, "Sec-Fetch-Site", "same-site")
		r.ask(403, route, "token="+token, "Origin", "http://127.0.0.1:3001")
	}
}

func TestOnlyTheKeyOfAnOpenSessionOpensAPage(t *testing.T) {
	r := newRig(t)
	r.ask(200, "GET /", "")
	r.ask(401, "GET /?key="+r.key, "", keyHeader, "", "Cookie", "actiond-3000="+r.key)
	stored := loadSessions(r.sessions, token).open[0].Digest
	for _, r.key = range []string{"", token, r.key + "x", stored, signer(token).issueCode(forCode, time.Now())} {
		for _, path := range []string{"/", "/jobs/abcd/log", "/jobs/abcd/log/pages/0", "/jobs/abcd/artifacts/a", "/nowhere"} {
			if html := r.ask(401, "GET "+path, "").Body.String(); !strings.Contains(html, "actiond open") {
				t.Fatal(html)
			}
		}
		r.ask(401, "POST /jobs/abcd/log", "key="+r.key, keyHeader, "")
	}
}

func TestSigningInTakesAFreshCodeOrTheToken(t *testing.T) {
	r := newRig(t)
	r.ask(200, "POST /sign-in", strings.TrimPrefix(SignInLink("", token), "#"))
	r.ask(200, "POST /sign-in", "token=+"+token+"%0A")
	for _, form := range []string{"", "token=wrong", "code=" + token, "code=" + r.key} {
		r.ask(403, "POST /sign-in", form)
	}
	c := newCodes(token)
	c.since = c.since.Add(-time.Hour)
	if c.redeem(c.issueCode(forCode, time.Now().Add(-codeLife-time.Second)), false) {
		t.Error("an expired code was taken")
	}
}

func TestASessionEndsWhenItsBrowserSignsOutOrInAgain(t *testing.T) {
	r := newRig(t)
	var next outcome
	must(t, json.Unmarshal(r.ask(200, "POST /sign-in", "token="+token).Body.Bytes(), &next))
	r.ask(401, "GET /", "")
	r.key = next.Key
	r.ask(200, "GET /", "")
	for range 2 {
		r.ask(200, "POST /sign-out", "")
		r.ask(401, "GET /", "")
	}
}

func TestSessionsOutliveARestartButNotTheirEndTheirAgeOrTheToken(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sessions.json")
	s := loadSessions(path, token)
	begin := func() string {
		key, err := s.begin("")
		must(t, err)
		return key
	}
	expect := func(key string, open bool) {
		t.Helper()
		if s.isOpen(key) != open || loadSessions(path, token).isOpen(key) != open {
			t.Fatalf("want the session open: %t", open)
		}
	}
	kept, ended := begin(), begin()
	must(t, s.end(ended))
	expect(kept, true)
	expect(ended, false)

	must(t, s.replace("", session{Digest: s.sign(forKey, "old"), Began: time.Now().Add(-sessionLife)}))
	expect("old", false)
	for range maxSessions - 1 {
		begin()
	}
	expect(kept, true)
	newest := begin()
	expect(kept, false)

	if loadSessions(path, "another token").isOpen(newest) || loadSessions(path, token).isOpen(newest) {
		t.Error("a session outlived a change of the token")
	}
	must(t, os.WriteFile(path, []byte("{damaged"), 0o600))
	s = loadSessions(path, token)
	expect(begin(), true)
}

func TestSigningOutFailsAloudWhenItCannotBeSaved(t *testing.T) {
	r := newRig(t)
	must(t, os.Remove(r.sessions))
	must(t, os.Mkdir(r.sessions, 0o700))
	if said := r.ask(500, "POST /sign-out", "").Body.String(); !strings.Contains(said, "cannot be saved") {
		t.Fatal(said)
	}
	r.ask(200, "GET /", "")
}
