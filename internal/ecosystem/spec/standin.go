package spec

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"actiond/internal/core/memo"
	"actiond/internal/core/shell"
	"actiond/internal/core/unit"
)

// standIn takes itself off PATH, so that no test meets it.
const standIn = `#!/bin/sh
case $PATH in *"${0%%/*}":*) PATH=${PATH%%%%"${0%%/*}":*}${PATH#*"${0%%/*}":} ;; esac
if [ "${1-}" = test ] && [ -n "${%[1]s-}" ]; then shift; exec %[2]s builtin %[3]s-test %[4]s "$@"; fi
%[5]sexec %[4]s "$@"
`

// StandIn offers units to each `PROGRAM test` of the command, wherever it is called from. The helper
// PROGRAM-test gets the real program and the other arguments. The subcommands in compiling, unless units are
// offered to them, go to the helper PROGRAM-compile, with the real program and all arguments.
func (l *Launch) StandIn(program string, compiling ...string) error {
	installed, isInstalled := l.Env.LookPath(program, l.Dir)
	if !isInstalled {
		return nil
	}
	self, err := l.Program()
	if err != nil {
		return err
	}
	var detour string
	if len(compiling) > 0 {
		detour = fmt.Sprintf("case ${1-} in %s) exec %s builtin %s-compile %s \"$@\" ;; esac\n",
			strings.Join(compiling, "|"), shell.Quote(self), program, shell.Quote(installed))
	}
	script := fmt.Appendf(nil, standIn, unit.Variable, shell.Quote(self), program, shell.Quote(installed), detour)
	path, err := l.Lend(filepath.Join("bin-"+memo.Key(installed)[:8], program), script)
	l.Env.Prepend("PATH", filepath.Dir(path))
	if l.OfferUnits == nil {
		return err
	}
	return errors.Join(err, l.OfferUnits())
}
