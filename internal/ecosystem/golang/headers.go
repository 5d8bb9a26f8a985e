package golang

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"actiond/internal/core/memo"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/git"
)

// hasCVariable is set in a tree with C files. In any other, no helper looks for them, which would make
// its check depend on the whole tree.
const hasCVariable = "ACTIOND_HAS_C"

// compile stands in for the go program in the first argument.
func compile(s helper.Session, args []string) error { return s.Become(headerEnv(s, args[0]), args) }

// headerEnv returns the variables under which Go compiles cgo packages again after a change to a header.
// It is for a command whose packages are not known, and so it looks at all of the tree.
func headerEnv(s helper.Session, goProgram string) []string {
	if os.Getenv(hasCVariable) == "" {
		return nil
	}
	// Outside a repository there is no tree to judge, and git also fails when it finds nothing.
	s.Out = io.Discard
	importers, _ := s.Output(nil, "git", "grep", "-lzF", "--no-color", "--no-full-name", `"C"`, "--", ":/*.go")
	assembly, _ := s.Output(nil, "git", "ls-files", "-z", ":/*.s")
	var folders []string
	for _, file := range git.Records(importers + assembly) {
		folders = append(folders, path.Dir(file))
	}
	digest, _ := sharedHeaders(s, slices.Compact(folders))
	if digest == "" {
		return nil
	}
	flags, _ := s.Output(nil, goProgram, "env", "CGO_CPPFLAGS") // the command itself will fail in the same way
	return []string{saltedFlags(flags, digest)}
}

func saltedFlags(flags, digest string) string {
	flags, _, _ = strings.Cut(flags, " -DACTIOND_HEADERS=") // of the go command that started this one
	return "CGO_CPPFLAGS=" + flags + " -DACTIOND_HEADERS=0x" + digest
}

// sharedHeaders digests the tree's C files if one of these folders, whose packages have C or assembly, may include
// one from another folder. Go would not compile that package again after a change to it.
func sharedHeaders(s helper.Session, folders []string) (digest string, err error) {
	if len(folders) == 0 {
		return "", nil
	}
	included := strings.Fields(spec.CFiles)
	files, err := s.Index()
	headers := slices.DeleteFunc(files, func(file helper.IndexEntry) bool {
		return !slices.Contains(included, path.Ext(file.Name))
	})
	for _, folder := range folders {
		isElsewhere := func(header helper.IndexEntry) bool { return path.Dir(header.Name) != folder }
		if slices.ContainsFunc(headers, isElsewhere) {
			return memo.Key(headers)[:16], err
		}
	}
	return "", err
}
