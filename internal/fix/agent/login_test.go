package agent

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"actiond/internal/sys/environ"
)

func TestALoginThatChangedMeanwhileIsKept(t *testing.T) {
	user, home := t.TempDir(), t.TempDir()
	write := func(dir, token string) {
		dir = filepath.Join(dir, ".codex")
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(dir+"/auth.json", []byte(`{"access_token":"`+token+`"}`), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	write(user, "first")
	logins := Agent{preset: anyAgent(), caller: environ.Env{"HOME": user}}.Logins()
	write(home, "agent")
	write(user, "second")
	err := logins.Renew(home)
	if now, _ := os.ReadFile(user + "/.codex/auth.json"); err != nil || len(logins) != 1 || string(now) != `{"access_token":"second"}` {
		t.Errorf("got %s, %v", now, err)
	}
}
