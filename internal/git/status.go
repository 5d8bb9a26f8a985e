package git

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"actiond/internal/disk"
)

// status is how the working tree differs from HEAD and from the index.
type status struct {
	head, ref string
	records   []string // git's own, which also tell what is staged
	edited    []string // to be read from the working tree
	deleted   []string
	nested    []string // submodules and other repositories with work of their own
	hidden    []hiddenPath
	conflicts int
}

// hiddenPath is a file that the user told `git status` not to look at.
type hiddenPath struct {
	path         string
	skipWorktree bool // otherwise assume-unchanged
}

func (r *Repo) indexFile() string { return filepath.Join(r.GitDir, "index") }

func (r *Repo) status(ctx context.Context, index disk.Stamp, meanwhile func()) (status, error) {
	var hidden []hiddenPath
	var hiddenErr error
	runner := r.user
	runner.meanwhile = func() {
		hidden, hiddenErr = r.library.hidden.Load(index, func() ([]hiddenPath, error) { return r.listHidden(ctx) })
		if meanwhile != nil {
			meanwhile()
		}
	}
	out, err := runner.Run(ctx, "-c", "core.trustctime=true", "-c", "core.checkStat=default", "status",
		"--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	if err := cmp.Or(err, hiddenErr); err != nil {
		return status{}, err
	}
	state, err := parseStatus(out)
	if err != nil {
		return status{}, err
	}
	for _, file := range hidden {
		switch stamp := disk.LinkStampOf(filepath.Join(r.Root, file.path)); {
		case stamp.Exists() && !stamp.IsDir():
			state.hidden = append(state.hidden, file)
			state.edited = append(state.edited, file.path)
		case !stamp.Exists() && !file.skipWorktree: // a sparse checkout leaves files out without deleting them
			state.deleted = append(state.deleted, file.path)
		}
	}
	return state, nil
}

func (r *Repo) listHidden(ctx context.Context) (hidden []hiddenPath, err error) {
	out, err := r.user.Run(ctx, "-c", "core.sparseCheckout=false", "ls-files", "-v", "-z")
	for _, record := range Records(out) {
		if tag := record[0]; tag == 'h' || tag == 'S' || tag == 's' {
			hidden = append(hidden, hiddenPath{path: strings.Clone(record[2:]), skipWorktree: tag != 'h'})
		}
	}
	return hidden, err
}

func parseStatus(out string) (status, error) {
	const (
		changedFields  = 9  // 1 XY sub mH mI mW hH hI path
		unmergedFields = 11 // u XY sub m1 m2 m3 mW h1 h2 h3 path
		absent         = "000000"
		submodule      = "160000"
	)
	var state status
	add := func(path, worktreeMode string) {
		switch worktreeMode {
		case absent:
			state.deleted = append(state.deleted, path)
		case submodule:
			state.nested = append(state.nested, path)
		default:
			state.edited = append(state.edited, path)
		}
	}
	for _, record := range Records(out) {
		kind, rest, _ := strings.Cut(record, " ")
		if kind == "#" {
			state.readHeader(rest)
			continue
		}
		state.records = append(state.records, record)
		changed, unmerged := strings.SplitN(record, " ", changedFields), strings.SplitN(record, " ", unmergedFields)
		switch {
		case kind == "?" && strings.HasSuffix(rest, "/"):
			add(strings.TrimSuffix(rest, "/"), submodule)
		case kind == "?":
			add(rest, "")
		case kind == "1" && len(changed) == changedFields:
			if !strings.HasSuffix(changed[1], ".") {
				add(changed[changedFields-1], changed[5])
			}
		case kind == "u" && len(unmerged) == unmergedFields:
			state.conflicts++
			add(unmerged[unmergedFields-1], unmerged[6])
		default:
			return status{}, fmt.Errorf("cannot read this line of `git status`: %.80q", record)
		}
	}
	return state, nil
}

func (s *status) readHeader(header string) {
	switch key, value, _ := strings.Cut(header, " "); {
	case key == "branch.oid" && value != "(initial)":
		s.head = value
	case key == "branch.head" && value != "(detached)":
		s.ref = "refs/heads/" + value
	}
}
