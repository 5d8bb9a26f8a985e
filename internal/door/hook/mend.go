package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

const recordFile = "installed.json"

// record is what was installed, and how the files that decide whether it fires looked when it last did.
type record struct {
	Program string   `json:"program"`
	Flags   []string `json:"flags"`
	Nonce   string   `json:"nonce"`
	Watched []string `json:"watched"`
	Seen    string   `json:"seen"`
}

func loadRecord(path string) (installed record, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return record{}, err
	}
	if err := json.Unmarshal(content, &installed); err != nil {
		return record{}, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return installed, nil
}

func (r record) save(path string) error {
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return put(path, string(content), plainFile)
}

// sentinels are the hooks that mend ours, where no other program uses them. One of them precedes most pushes.
func sentinels() []string { return []string{"post-commit", "post-checkout", "post-merge"} }

func (h *Hooks) watched(worktrees []string) []string {
	user, _ := os.UserHomeDir() // without one there is no global setting
	paths := []string{
		h.ownDir(), filepath.Join(h.ownDir(), h.Name()), h.redirectDir(), filepath.Join(h.redirectDir(), h.Name()),
		filepath.Join(h.CommonDir, "worktrees"), filepath.Join(h.CommonDir, "config.worktree"),
		filepath.Join(user, ".gitconfig"), filepath.Join(user, ".config", "git", "config"),
	}
	for _, root := range worktrees {
		paths = append(paths, lefthookConfigs(root, "lefthook")...)
		for _, name := range []string{".husky", "lefthook.yml", lefthookSettings} {
			paths = append(paths, filepath.Join(root, name))
		}
	}
	return paths
}

func digest(commonDir string, watched []string) string {
	stamps := []disk.Stamp{disk.StampOf(filepath.Join(commonDir, "config"))} // differs in a copy of the repository
	for _, path := range watched {
		stamps = append(stamps, disk.StampOf(path))
	}
	return memo.Key(stamps)
}

// Disturbed reports whether dir is in a repository whose pre-push hook may need Mend. It starts no process.
func Disturbed(dir string) bool {
	commonDir := git.CommonDirOf(dir)
	path := filepath.Join(commonDir, baseName(prePush), recordFile)
	var stat syscall.Stat_t
	if commonDir == "" || syscall.Stat(path, &stat) != nil || int(stat.Uid) != os.Geteuid() {
		return false // another user could not change what we wrote
	}
	installed, err := loadRecord(path)
	return err != nil || installed.Seen != digest(commonDir, installed.Watched)
}

// Mend puts back what other programs have undone since Install. It reports whether the hook had stopped firing.
// An error means that it does not fire now.
func (h *Hooks) Mend(ctx context.Context) (restored bool, err error) {
	hook, fired, err := h.Active(ctx)
	if err != nil {
		return false, err
	}
	fired = fired || lefthookSourcesUs(hook)
	if err := h.rearrange(ctx); err != nil && !fired {
		return false, err
	}
	return !fired, nil
}

func (h *Hooks) rearrange(ctx context.Context) error {
	lock, err := disk.Lock(ctx, h.basePath("lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	installed, err := loadRecord(h.basePath(recordFile))
	if err == nil {
		_, err = h.arrange(ctx, installed)
	}
	return err
}

// WillRun is for the hook that git starts from its configuration, having chosen the file to run next.
// It reports whether that file leads to ours, after mending it if need be.
func (h *Hooks) WillRun(ctx context.Context) bool {
	chosen, fires, err := h.Active(ctx)
	if err != nil || fires {
		return fires
	}
	found := disk.StampOf(chosen).IsProgram()
	return h.rearrange(ctx) == nil && found && leadsToUs(chosen)
}
