package git

import (
	"context"
	"fmt"
	"strings"
)

// status is how the working tree differs from HEAD and from the index, as far as git tells.
type status struct {
	head, ref string
	records   []string // git's own, which also tell what is staged
	staged    []File   // with the mode 0 where removed
	edited    []string // to be read from the working tree
	deleted   []string
	untracked map[string]bool // of the edited
	chmodded  map[string]bool // of the edited
	links     []string        // submodules that git reports
	foreign   []string        // repositories and worktrees that are no submodules
	conflicts int
}

// status trusts no monitor, cache or setting that lets git pass over a file. It does not enter submodules.
func (r *Repo) status(ctx context.Context, meanwhile func()) (status, error) {
	runner := r.user
	runner.meanwhile = meanwhile
	out, err := runner.Run(ctx, "-c", "core.trustctime=true", "-c", "core.checkStat=default", "-c", "core.fileMode=true",
		"-c", "core.fsmonitor=false", "-c", "core.untrackedCache=false", "status", "--porcelain=v2", "-z",
		"--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	if err != nil {
		return status{}, err
	}
	return parseStatus(out)
}

func parseStatus(out string) (status, error) {
	const (
		changedFields  = 9  // 1 XY sub mH mI mW hH hI path
		unmergedFields = 11 // u XY sub m1 m2 m3 mW h1 h2 h3 path
	)
	state := status{untracked: map[string]bool{}, chmodded: map[string]bool{}}
	for _, record := range Records(out) {
		kind, rest, _ := strings.Cut(record, " ")
		changed, unmerged := strings.SplitN(record, " ", changedFields), strings.SplitN(record, " ", unmergedFields)
		switch {
		case kind == "#":
			state.readHeader(rest)
			continue
		case kind == "?" && strings.HasSuffix(rest, "/"):
			state.foreign = append(state.foreign, rest)
			continue
		case kind == "?":
			state.untracked[rest] = true
			state.add(rest, ModeFile)
		case kind == "1" && len(changed) == changedFields:
			indexed, mode := File{Path: changed[8], Mode: parseMode(changed[4]), ID: changed[7]}, parseMode(changed[5])
			if !strings.HasPrefix(changed[1], ".") {
				state.staged = append(state.staged, indexed)
			}
			if mode == ModeSubmodule && indexed.Mode != ModeSubmodule { // a repository has taken a file's place
				state.foreign, mode = append(state.foreign, indexed.Path+"/"), 0
			}
			if !strings.HasSuffix(changed[1], ".") {
				state.chmodded[indexed.Path] = indexed.Mode^mode == ModeFile^ModeExecutable
				state.add(indexed.Path, mode)
			}
		case kind == "u" && len(unmerged) == unmergedFields:
			state.conflicts++
			state.add(unmerged[10], parseMode(unmerged[6]))
		default:
			return status{}, fmt.Errorf("cannot read this line of `git status`: %.80q", record)
		}
		state.records = append(state.records, record)
	}
	return state, nil
}

func (s *status) add(path string, inWorkingTree Mode) {
	switch inWorkingTree {
	case 0:
		s.deleted = append(s.deleted, path)
	case ModeSubmodule:
		s.links = append(s.links, path)
	default:
		s.edited = append(s.edited, path)
	}
}

func (s *status) readHeader(header string) {
	switch key, value, _ := strings.Cut(header, " "); {
	case key == "branch.oid" && value != "(initial)":
		s.head = value
	case key == "branch.head" && value != "(detached)":
		s.ref = "refs/heads/" + value
	}
}
