package home

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

const (
	// defaultPath is ActionD's folder, where LGH looks for us.
	defaultPath = "/.localgithub/actions"
	// plainPath stands beside it for what must not lie under a hidden folder.
	plainPath = "/actiond-work"

	// marker is in every folder that we have made or taken as our own.
	marker        = "actiond.folder"
	configFile    = "config.json"
	standInPrefix = "state-"

	// ignoreRule keeps our folder out of a repository that it lies in. It names only the top level: some tools,
	// such as oxlint, obey the ignore files above a repository, and would pass over every file of a workspace.
	ignoreFile, ignoreRule = ".gitignore", "/*\n"
)

// Find returns the state folder. That is the one which the environment names if it is ours or free.
// One that holds other things or is open to others gets a private subfolder. One that we cannot
// write, or where root would leave files in another user's way, gets a temporary stand-in.
func Find(env environ.Env) (Dir, error) {
	named, err := namedFolder(env)
	if err != nil {
		return "", err
	}
	switch isDefault := strings.HasSuffix(named, defaultPath); {
	case isOurs(named) && isWritable(named):
		return Dir(named), nil
	case !disk.StampOf(disk.Nearest(named)).IsDir():
		return Dir(named), nil // Create says what is wrong
	case isDefault && !mayCreate(named) || !isWritable(disk.Nearest(named)):
		return standIn(named)
	case isDefault || isFree(named):
		return Dir(named), nil
	}
	subfolder, err := privateFolder(named)
	if err != nil {
		return "", fmt.Errorf("%w, or set %s to a folder of your own", err, Variable)
	}
	return Dir(subfolder), adopt(subfolder, named)
}

func namedFolder(env environ.Env) (string, error) {
	path := env[Variable]
	if path == "" && env[HealingVariable] != "" {
		path = env["DATA_DIR"]
	}
	if path == "" && env["HOME"] == "" {
		return "", fmt.Errorf("$HOME is not defined; set %s to a folder for actiond's state", Variable)
	}
	return filepath.Abs(cmp.Or(path, env["HOME"]+defaultPath))
}

// Lasting fails for a stand-in, whose content the system may delete.
func (d Dir) Lasting() error {
	if !strings.HasPrefix(string(d), filepath.Join(privatePath(os.TempDir()), standInPrefix)) {
		return nil
	}
	return fault.New(fault.Usage, "the state folder is read-only or another user's; set %s to a folder of your own", Variable)
}

// InPlainSight returns the twin of a folder in the default state folder, which lies under no hidden
// folder: many tools pass over or refuse such paths. Where none was made, a folder is its own twin.
func InPlainSight(dir string) string {
	user, inside, isDefault := strings.Cut(dir+"/", defaultPath+"/")
	if root := user + plainPath; isDefault && isOwned(filepath.Join(root, marker)) && isWritable(root) {
		return filepath.Join(root, inside)
	}
	return dir
}

// MakeInPlainSight makes the folder that InPlainSight then returns.
func MakeInPlainSight(dir string) (string, error) {
	user, _, isDefault := strings.Cut(dir, defaultPath+"/")
	root := user + plainPath
	if isDefault && isFree(root) && mayCreate(root) {
		_ = claim(root) // a sandbox may let us write only the state folder
	}
	twin := InPlainSight(dir)
	return twin, os.MkdirAll(twin, 0o700)
}

// isOurs also knows a folder from before the marker, by two files that it always had.
func isOurs(dir string) bool {
	has := func(name string) bool { return isOwned(filepath.Join(dir, name)) }
	return has(marker) || has("engine.db") || has("token") && has(ignoreFile)
}

func isOwned(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && int(stat.Uid) == os.Getuid()
}

func isWritable(dir string) bool { return unix.Access(dir, unix.W_OK) == nil && !isFencedOff(dir) }

// mayCreate keeps root out of another user's home, where its files would lock that user out.
func mayCreate(dir string) bool {
	existing := disk.Nearest(dir)
	return isWritable(existing) && (isOwned(existing) || os.Getuid() != 0 && existing != dir)
}

// isFree reports whether the folder is missing, or is this user's alone and holds only what was put there for us.
func isFree(dir string) bool {
	const writableByAll = 0o002
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return true
	}
	isForeign := func(entry fs.DirEntry) bool {
		return !slices.Contains([]string{configFile, "token", "actiond.pid", "actiond.log", "lost+found"}, entry.Name())
	}
	isPrivate := err == nil && isOwned(dir) && disk.StampOf(dir).Mode&writableByAll == 0
	return isPrivate && !slices.ContainsFunc(entries, isForeign) || isOurs(dir) // another command may just have claimed it
}

// claim makes a folder ours, and private. One from before the marker may hold strangers' files, and stays as it is.
func claim(dir string) error {
	marked := filepath.Join(dir, marker)
	if isOurs(dir) && !isOwned(marked) {
		return narrowIgnoreRule(dir)
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(marked, nil, 0o600)); err != nil {
		return err
	}
	return errors.Join(os.Chmod(dir, 0o700), Dir(dir).createOnce(ignoreFile, ignoreRule), narrowIgnoreRule(dir))
}

// narrowIgnoreRule upgrades a folder that has the rule for every depth.
func narrowIgnoreRule(dir string) error {
	path := filepath.Join(dir, ignoreFile)
	if rule, _ := os.ReadFile(path); string(rule) != "*\n" {
		return nil
	}
	return os.WriteFile(path, []byte(ignoreRule), 0o600)
}

// adopt claims dir in place of the named folder, whose settings go on applying if they are this user's.
func adopt(dir, named string) error {
	if err := claim(dir); err != nil {
		return fmt.Errorf("cannot prepare %s: %w", dir, err)
	}
	if settings := filepath.Join(named, configFile); isOwned(settings) {
		if err := os.Symlink(settings, filepath.Join(dir, configFile)); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func standIn(named string) (Dir, error) {
	private, err := privateFolder(os.TempDir())
	if err != nil {
		return "", fmt.Errorf("cannot use %s, nor a temporary folder in its place: %w, or set %s to a folder of your own",
			named, err, Variable)
	}
	dir := filepath.Join(private, standInPrefix+memo.Key(named)[:8])
	return Dir(dir), adopt(dir, named)
}

func privatePath(shared string) string {
	return filepath.Join(shared, fmt.Sprintf("actiond-%d", os.Getuid()))
}

// privateFolder makes this user's folder inside one that everybody can write.
func privateFolder(shared string) (string, error) {
	dir := privatePath(shared)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if stamp := disk.LinkStampOf(dir); !stamp.IsDir() || stamp.Mode&0o777 != 0o700 || !isOwned(dir) {
		return "", fmt.Errorf("%s is not your private folder; remove it", dir)
	}
	return dir, nil
}
