package git

import (
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/sys/disk"
)

// CommonDirOf finds the git folder that the checkout around dir shares with its worktrees, or returns nothing.
// It starts no process.
func CommonDirOf(dir string) string {
	follow := func(from, file, prefix string) string {
		content, _ := os.ReadFile(file) // without one, it is that folder itself
		return disk.From(from, strings.TrimSpace(strings.TrimPrefix(string(content), prefix)))
	}
	for ; ; dir = filepath.Dir(dir) {
		dotGit := filepath.Join(dir, ".git")
		stamp := disk.StampOf(dotGit)
		switch {
		case stamp.IsDir():
			return dotGit
		case stamp.Exists():
			gitDir := follow(dir, dotGit, "gitdir:")
			return follow(gitDir, filepath.Join(gitDir, "commondir"), "")
		case dir == filepath.Dir(dir):
			return ""
		}
	}
}
