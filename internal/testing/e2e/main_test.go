// Package e2e tests actiond as its users meet it: the real program, its daemon and real git.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"actiond/internal/cli"
)

// program is a copy of this test binary, which is actiond under any name but its own.
// That keeps `go test` aware of the sources, and puts the daemon under -race too.
var program string

// goSettings keeps Go's caches warm although every test has an empty home.
var goSettings []string

func TestMain(m *testing.M) {
	if !strings.HasSuffix(os.Args[0], ".test") {
		os.Exit(cli.Main())
	}
	dir, err := os.MkdirTemp("", "actiond-bin-")
	if err == nil {
		program = filepath.Join(dir, "actiond")
		err = exec.Command("cp", os.Args[0], program).Run()
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, _ := exec.Command("go", "env", name).Output()
		goSettings = append(goSettings, name+"="+strings.TrimSpace(string(value)))
	}
	code := m.Run()
	os.RemoveAll(dir)
	os.Exit(code)
}
