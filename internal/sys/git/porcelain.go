package git

import (
	"context"
	"fmt"
	"strings"
)

// Status is what `git status` lists.
type Status struct {
	Head, Ref string // empty before the first commit, and on no branch
	Changes   []Change
}

// Change is a path that differs between HEAD, the index and the working tree.
type Change struct {
	Path                string
	Untracked, Unmerged bool
	Staged, Edited      bool   // the index differs from HEAD, and the working tree from the index
	Committed           string // its id in HEAD, if it is there
	Indexed             File   // with the mode 0 where the index lacks it
	Mode                Mode   // in the working tree, unless it is untracked
	Record              string // git's own words
}

// ReadStatus runs `git status`, after git's own options. It leaves those changes in submodules out
// that ignoreSubmodules names, as git's flag does.
func ReadStatus(ctx context.Context, runner Runner, ignoreSubmodules string, options ...string) (Status, error) {
	out, err := runner.Run(ctx, append(options, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--no-renames", "--untracked-files=all", "--ignore-submodules="+ignoreSubmodules)...)
	if err != nil {
		return Status{}, err
	}
	return parseStatus(out)
}

func parseStatus(out string) (s Status, _ error) {
	const (
		changedFields  = 9  // 1 XY sub mH mI mW hH hI path
		unmergedFields = 11 // u XY sub m1 m2 m3 mW h1 h2 h3 path
	)
	for _, record := range Records(out) {
		kind, rest, _ := strings.Cut(record, " ")
		changed, unmerged := strings.SplitN(record, " ", changedFields), strings.SplitN(record, " ", unmergedFields)
		c := Change{Record: record}
		switch {
		case kind == "#":
			s.readHeader(rest)
			continue
		case kind == "?":
			c.Path, c.Untracked = rest, true
		case kind == "1" && len(changed) == changedFields:
			c.Path, c.Mode = changed[8], parseMode(changed[5])
			c.Staged, c.Edited = !strings.HasPrefix(changed[1], "."), !strings.HasSuffix(changed[1], ".")
			c.Indexed = File{Path: c.Path, Mode: parseMode(changed[4]), ID: changed[7]}
			if strings.Trim(changed[6], "0") != "" {
				c.Committed = changed[6]
			}
		case kind == "u" && len(unmerged) == unmergedFields:
			c.Path, c.Mode, c.Unmerged = unmerged[10], parseMode(unmerged[6]), true
		default:
			return Status{}, fmt.Errorf("cannot read this line of `git status`: %.80q", record)
		}
		s.Changes = append(s.Changes, c)
	}
	return s, nil
}

func (s *Status) readHeader(header string) {
	key, value, _ := strings.Cut(header, " ")
	switch {
	case key == "branch.oid" && value != "(initial)":
		s.Head = value
	case key == "branch.head" && value != "(detached)":
		s.Ref = "refs/heads/" + value
	}
}
