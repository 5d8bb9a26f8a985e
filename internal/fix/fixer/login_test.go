package fixer

import (
	"testing"
)

func TestOnlyRefreshedTokensReturnToTheLogin(t *testing.T) {
	const (
		login     = ".local/share/opencode/auth.json"
		old       = `{"p": {"type": "oauth", "access": "old-a", "refresh": "old-r", "expires": 1700000000000}}`
		refreshed = `{"p": {"type": "other", "access": "new-a", "refresh": "new-r", "expires": 1800000000000}, "https://example.com": {"token": "t"}}`
	)
	for name, c := range map[string]struct {
		script  string
		renewed bool
	}{
		"a refresh":   {`echo '` + refreshed + `' >~/` + login, true},
		"broken JSON": {`echo '{"p": {"access": "new-a"' >~/` + login, false},
		"a sign-out":  {`echo '{"p": {"access": "", "refresh": null}}' >~/` + login, false},
		"a link":      {`ln -sf "$(readlink ~/other.json)" ~/` + login, false},
		"a pipe":      {`rm ~/` + login + `; mkfifo ~/` + login, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{".actiond.yml": "detect: false\nchecks:\n  unit: test -e done\n", "../user/" + login: old, "../user/other.json": refreshed})
			p.fix(p.request(c.script+" && touch done"), Fixed)
			if now := read(t, p.machine, "user", login); c.renewed {
				contains(t, now, "oauth", "new-a", "new-r", "1800000000000")
				lacks(t, now, "example.com")
			} else if now != old {
				t.Errorf("the login is now %s", now)
			}
		})
	}
}
