package journal

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"actiond/internal/logs/redact"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

var app = git.Location{Root: "/gone/app", CommonDir: "/gone/app/.git"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestARecordIsPrivateAndMasked(t *testing.T) {
	const secret = `made-up"Zq81\xK4vT92mW`
	state := home.Dir(t.TempDir())
	notes, entry := Of[[]string](state, "notes"), NewEntry(app, []string{"it printed " + secret, "two\n  lines"})
	must(t, notes.Write(entry, redact.NewSecrets([]string{secret})))
	got, err := notes.Read(entry.ID)
	must(t, err)
	if strings.Contains(got.Record[0], "xK4vT92mW") || got.Record[1] != entry.Record[1] {
		t.Errorf("got %q", got.Record)
	}
	if mode := disk.StampOf(state.Path(folder, "notes", entry.ID+recordSuffix)).Mode & 0o777; mode != 0o600 {
		t.Errorf("the mode is %o", mode)
	}
}

func TestPruneTakesWhatIsOldAndNotHeld(t *testing.T) {
	state := home.Dir(t.TempDir())
	notes, entry := Of[string](state, "notes"), NewEntry(app, "at work")
	release, err := notes.Hold(entry.ID)
	must(t, errors.Join(err, notes.Write(entry, redact.Secrets{})))
	must(t, os.WriteFile(state.Path(folder, "notes", ".half-written.json.1"), nil, 0o600))
	leaves := func(before time.Duration, want int) {
		t.Helper()
		must(t, Prune(state, time.Now().Add(before)))
		if left := disk.Glob(state.Path(folder), "*/*"); len(left) != want {
			t.Fatalf("want %d files, got %q", want, left)
		}
	}
	leaves(-time.Hour, 3)
	leaves(time.Hour, 2)
	release()
	leaves(time.Hour, 0)
}
