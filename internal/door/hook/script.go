package hook

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/core/memo"
	"actiond/internal/core/shell"
	"actiond/internal/sys/disk"
)

const (
	marker  = "# Written by `actiond hook install`; `actiond hook uninstall` undoes it."
	shebang = "#!/bin/sh\n"

	program   fs.FileMode = 0o755
	plainFile fs.FileMode = 0o644
)

// ParentVariable holds our process id while we run the previous hook, which can thus tell that we called it.
const ParentVariable = "ACTIOND_HOOK_PARENT"

// The scripts in our base folder, by which git reaches us when another program has taken the hook.
const (
	configuredEntry = "configured"
	mendEntry       = "mend"
	mendCall        = `mend="${0%/*}/../actiond-` + prePush + "/" + mendEntry + `"` + "\n" +
		`[ ! -x "$mend" ] || "$mend" || :` + "\n"
)

// launch is the text that becomes `actiond hook` with the given words. If actiond is gone it names what to delete.
func (r record) launch(words, leftover string) string {
	return fmt.Sprintf(`actiond=%s
[ -x "$actiond" ] || actiond=$(command -v actiond) || {
	echo "actiond is not installed, so nothing is checked; install it, or delete" %s >&2
	exit 1
}
exec "$actiond" hook %s
`, shell.Quote(r.Program), leftover, words)
}

func (h *Hooks) hookWords(installed record, more string) string {
	return strings.Join(append([]string{h.Name()}, installed.Flags...), " ") + " " + more + ` -- "$@"`
}

// hookScript starts our hook. previous is the shell word for the hook that runs first.
func (h *Hooks) hookScript(installed record, previous string) string {
	return script(installed.launch(h.hookWords(installed, "--previous "+previous), `"$0"`) +
		"# Lines added here never run. Put them in the script that --previous names.\n")
}

func (h *Hooks) writeEntries(installed record) error {
	if h.Bare {
		return nil
	}
	base := shell.Quote(h.basePath(""))
	// The shim is started again as the previous hook, and then passes by.
	sourced := fmt.Sprintf(`case ${0##*/} in %[1]s | %[1]s.*) ;; *) return 0 ;; esac
[ "$%s" != "$PPID" ] || return 0
%s`, prePush, ParentVariable, installed.launch(h.hookWords(installed, `--previous "$0"`), base))
	return errors.Join(
		put(h.basePath(configuredEntry), script(installed.launch(h.hookWords(installed, "--configured"), base)), program),
		put(h.basePath(mendEntry), script(installed.launch("mend", base)), program),
		put(h.basePath(lefthookEntry), signed(sourced), plainFile),
	)
}

// forwarder starts the hook that a shell word names, unless that is a stale shim of the manager that called it.
func forwarder(hook string) string {
	commands := fmt.Sprintf("hook=%s\n[ -x \"$hook\" ] || exit 0\n", hook)
	for _, m := range managers() {
		if m.calling != "" {
			commands += fmt.Sprintf("[ -n \"$%s\" ] && grep -q '^# %s' \"$hook\" && exit 0\n", m.calling, m.signature)
		}
	}
	return commands + "exec \"$hook\" \"$@\"\n"
}

func script(commands string) string { return shebang + signed(commands) }

// signed adds a digest of the text, by which a later edit is noticed.
func signed(text string) string { return fmt.Sprintf("%s %.8s\n%s", marker, memo.Key(text), text) }

// read returns nothing for a file that we cannot read, and so did not write.
func read(path string) string {
	if !disk.StampOf(path).IsRegular() {
		return ""
	}
	content, _ := os.ReadFile(path)
	return string(content)
}

func isOurs(path string) bool { return strings.Contains(read(path), marker) }

func isForeign(path string) bool { return disk.LinkStampOf(path).Exists() && !isOurs(path) }

// isIntact reports whether a file is ours, and as we wrote it.
func isIntact(path string) bool {
	content := strings.TrimPrefix(read(path), shebang)
	_, text, _ := strings.Cut(content, "\n")
	return content == signed(text)
}

func isEdited(path string) bool { return isOurs(path) && !isIntact(path) }

// put writes a file of ours, unless it is right already or was edited.
func put(path, content string, mode fs.FileMode) error {
	if isEdited(path) || read(path) == content && disk.StampOf(path).IsProgram() == (mode == program) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return disk.Replace(path, []byte(content), mode)
}

func putIfFree(path, content string) error {
	if isForeign(path) {
		return nil
	}
	return put(path, content, program)
}

// rewrite changes another program's file, and keeps its mode.
func rewrite(path, content string) error {
	if read(path) == content {
		return nil
	}
	if _, err := os.ReadFile(path); err != nil { // content was not made from all of it
		return err
	}
	return disk.Replace(path, []byte(content), fs.FileMode(disk.StampOf(path).Mode).Perm())
}
