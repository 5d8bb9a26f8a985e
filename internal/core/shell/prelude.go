package shell

import (
	"bytes"
	"fmt"
	"strings"
)

// A reader that stops early, such as head, would kill a writer that has yet to fail. So what the writer
// still prints is thrown away until it ends, or until one of these limits shows that it may never do so.
const (
	drainBytes   = 16 << 20
	drainSeconds = 10
)

// The shell functions of a strict script. They are joined into its first line.
const (
	// keep returns the last exit code, which lets `set -e` see one that it would overlook.
	// at does the same, and notes the place that is named if the script now fails.
	// not inverts the last exit code, unless that says the program could not be started.
	commonFunctions = `
		_actiond_keep() { return "$?"; };
		_actiond_at() { set -- "$?" "$1"; _actiond_place=$2; return "$1"; };
		_actiond_not() { set -- "$?"; case $1 in 0) return 1;; 126|127) return "$1";; esac; return 0; };
		_actiond_end() {
			if [ "$1" != 0 ] && [ -n "$_actiond_place" ]; then printf '` + stopNotice + `%s\n' "$_actiond_place" >&2; fi;
		};
		_actiond_place=; trap '_actiond_end "$?"' EXIT;`

	// dash has no pipefail. Each part of a pipe writes its number and exit code to the descriptor
	// %[1]d, and judge returns the last failure among them. 141 is death by SIGPIPE.
	pipeFunctions = `
		_actiond_enter() { set -- "$?" "$1"; trap "_actiond_leave $2 \$?" EXIT; return "$1"; };
		_actiond_leave() {
			set +e; trap - EXIT; echo "$1 $2" >&%[1]d;
			if [ "$1" != 1 ] && [ "$2" = 0 ]; then _actiond_drain; fi;
			exit 0;
		};
		_actiond_drain() {
			exec >/dev/null 2>&1 %[1]d>&- %[2]d<&0;
			exec head -c %[3]d <&%[2]d & set -- "$!";
			exec </dev/null %[2]d<&-;
			( trap 'kill -9 "$!"; exit' TERM; exec sleep %[4]d & wait "$!" && kill -9 "$1" ) &
			wait "$1"; kill "$!";
		};
		_actiond_judge() {
			_actiond_left=$1 _actiond_failed=0 _actiond_result=0;
			while [ "$_actiond_left" != 0 ]; do
				IFS=' ' read -r _actiond_part _actiond_code || return 1;
				_actiond_left=$((_actiond_left - 1));
				if [ "$_actiond_code" = 141 ] && [ "$_actiond_part" != "$1" ]; then continue; fi;
				if [ "$_actiond_code" != 0 ] && [ "$_actiond_part" -gt "$_actiond_failed" ]; then
					_actiond_failed=$_actiond_part _actiond_result=$_actiond_code;
				fi;
			done;
			return "$_actiond_result";
		};`
)

// stopNotice starts the line by which a strict script names the command that failed.
const stopNotice = "actiond: the script stopped at "

// StoppedAt returns the command that a line of a log names as the end of a strict script, or nil.
func StoppedAt(line []byte) []byte {
	place, isNotice := bytes.CutPrefix(line, []byte(stopNotice))
	if !isNotice {
		return nil
	}
	_, command, _ := bytes.Cut(place, []byte(": "))
	return command
}

func (r *rewriter) prelude() string {
	text := commonFunctions
	if r.hasPipe {
		text += fmt.Sprintf(pipeFunctions, r.codes, r.output, drainBytes, r.drainSeconds)
	}
	if r.bash {
		text += " shopt -s inherit_errexit 2>/dev/null || :;" // as sh does; bash before 4.4 lacks it
	}
	return strings.Join(strings.Fields(text), " ") + " set -e; "
}
