package hook

import (
	"fmt"
	"os"
	"strings"

	"actiond/internal/memo"
	"actiond/internal/shell"
)

const marker = "# Written by `actiond hook install`; `actiond hook uninstall` undoes it."

// script starts program as the hook. previous is the shell word for the hook that runs first.
func (h *Hooks) script(program string, flags []string, previous string) []byte {
	return signed(fmt.Sprintf(`actiond=%s
[ -x "$actiond" ] || actiond=$(command -v actiond) || {
	echo "actiond is not installed, so nothing is checked; install it, or delete $0" >&2
	exit 1
}
exec "$actiond" hook %s --previous %s -- "$@"
# Lines added here never run. Put them in the script that --previous names.
`, shell.Quote(program), strings.Join(append([]string{h.Name()}, flags...), " "), previous))
}

// forwarder starts the hook that a shell word names.
func forwarder(hook string) []byte {
	return signed(fmt.Sprintf("hook=%s\n[ -x \"$hook\" ] || exit 0\nexec \"$hook\" \"$@\"\n", hook))
}

// signed adds a digest of the commands, by which a later edit is noticed.
func signed(commands string) []byte {
	return fmt.Appendf(nil, "#!/bin/sh\n%s %.8s\n%s", marker, memo.Key(commands), commands)
}

func isOurs(path string) bool {
	content, _ := os.ReadFile(path) // what we cannot read, we did not write
	return strings.Contains(string(content), marker)
}

func isEdited(path string) bool {
	content, _ := os.ReadFile(path)
	_, rest, ours := strings.Cut(string(content), marker)
	_, commands, _ := strings.Cut(rest, "\n")
	return ours && string(content) != string(signed(commands))
}
