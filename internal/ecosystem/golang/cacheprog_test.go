package golang

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"actiond/internal/ecosystem/helper"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/sandbox"
)

func TestMain(m *testing.M) {
	if len(os.Args) != 5 || os.Args[2] != "go-cache" {
		os.Exit(m.Run())
	}
	if err := serveCache(helper.Session{Out: os.Stdout}, os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func TestGoReadsTheUsersCacheAndWritesOnlyThePrivateOne(t *testing.T) {
	project, users, dir := t.TempDir(), t.TempDir(), t.TempDir()
	compiles := func(source string, env environ.Env) bool {
		for name, content := range map[string]string{"go.mod": "module example.com/p\n", "p.go": "package p\n" + source} {
			if err := os.WriteFile(filepath.Join(project, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		cmd := exec.Command("go", "build", "-x", ".")
		cmd.Dir, cmd.Env = project, environ.Parse(os.Environ()).With(env).List()
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return strings.Contains(string(out), "/compile ")
	}
	own := environ.Env{"GOCACHE": users}
	set := sandbox.CacheSet{Env: environ.Env{"GOCACHE": filepath.Join(dir, "private")}}
	if err := borrowBuilds(t.Context(), nil, &set, set.Env["GOCACHE"], users); err != nil {
		t.Fatal(err)
	}
	got := [5]bool{compiles("var A int", own), compiles("var A int", set.Env), compiles("var B int", set.Env), compiles("var B int", set.Env), compiles("var B int", own)}
	if want := [5]bool{true, false, true, false, true}; got != want {
		t.Errorf("compiled: got %v, want %v", got, want)
	}
}
