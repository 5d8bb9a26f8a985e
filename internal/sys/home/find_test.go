package home

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheIgnoreRuleHidesOurFolderButNamesNothingInAWorkspace(t *testing.T) {
	for name, released := range map[string][]string{"new": nil, "marked": {marker}, "unmarked": {"token"}} {
		t.Run(name, func(t *testing.T) {
			user := t.TempDir()
			folders := []string{user + defaultPath, user + plainPath}
			for _, folder := range folders {
				for _, file := range released {
					write(t, filepath.Join(folder, file), "x")
					write(t, filepath.Join(folder, ignoreFile), "*\n")
				}
			}
			if err := Dir(folders[0]).Create(); err != nil {
				t.Fatal(err)
			}
			workspace, err := MakeInPlainSight(folders[0] + "/workspaces/app")
			if err != nil {
				t.Fatal(err)
			}
			write(t, workspace+"/main.js", "")

			top, _, _ := strings.Cut(workspace, "/workspaces/")
			if rule, _ := os.ReadFile(filepath.Join(top, ignoreFile)); string(rule) != "/*\n" {
				t.Errorf("the rule above %s is %q", workspace, rule)
			}
			status := exec.Command("sh", "-c", "git init -q && git status --porcelain")
			status.Dir, status.Env = user, []string{"HOME=" + user, "PATH=" + os.Getenv("PATH")}
			if seen, err := status.Output(); err != nil || len(seen) > 0 {
				t.Errorf("git sees %q: %v", seen, err)
			}
		})
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}
