package git

import (
	"context"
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
	listed, err := ReadStatus(ctx, runner, "dirty", "-c", "core.trustctime=true", "-c", "core.checkStat=default",
		"-c", "core.fileMode=true", "-c", "core.fsmonitor=false", "-c", "core.untrackedCache=false")
	return sortOut(listed), err
}

func sortOut(listed Status) status {
	state := status{head: listed.Head, ref: listed.Ref, untracked: map[string]bool{}, chmodded: map[string]bool{}}
	for _, c := range listed.Changes {
		switch {
		case c.Untracked && strings.HasSuffix(c.Path, "/"):
			state.foreign = append(state.foreign, c.Path)
			continue
		case c.Untracked:
			state.untracked[c.Path] = true
			state.add(c.Path, ModeFile)
		case c.Unmerged:
			state.conflicts++
			state.add(c.Path, c.Mode)
		default:
			state.addTracked(c)
		}
		state.records = append(state.records, c.Record)
	}
	return state
}

func (s *status) addTracked(c Change) {
	if c.Staged {
		s.staged = append(s.staged, c.Indexed)
	}
	if c.Mode == ModeSubmodule && c.Indexed.Mode != ModeSubmodule { // a repository has taken a file's place
		s.foreign, c.Mode = append(s.foreign, c.Path+"/"), 0
	}
	if c.Edited {
		s.chmodded[c.Path] = c.Indexed.Mode^c.Mode == ModeFile^ModeExecutable
		s.add(c.Path, c.Mode)
	}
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
