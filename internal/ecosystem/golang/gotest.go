package golang

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/core/phrase"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

// runTests runs `go test -json ./...`, and believes a result from Go's cache only where that is sound.
//
// Go knows of the files in the module that a test opens through package os while m.Run is running. It
// misses what a subprocess or C code reads, and all that is read before m.Run. So results are reused
// only while stateDir, which is among the variables, stays the same, only across edits of the module's Go files,
// and only for packages that cannot read those unseen.
func runTests(s helper.Session, args []string) error {
	stateDir, flags := args[0], args[1:]
	files, err := s.Index()
	if err != nil {
		return err
	}
	env, err := goCacheKeys(s, files)
	if err != nil {
		return err
	}
	blind := sync.OnceValue(func() map[string]bool { return blindSpots(s, stateDir, files, env, flags) })
	var listing sync.WaitGroup
	defer listing.Wait()
	if disk.StampOf(stateDir).Exists() && !slices.Contains(flags, "-count=1") && hasSeveralTestFolders(files) {
		listing.Go(func() { blind() }) // some result is likely to be reused
	}
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return err
	}
	var reused []string
	test := slices.Concat([]string{"go", "test", "-json"}, flags)
	failed := watch(s, env, append(test, "./..."), func(line []byte) {
		var event struct{ Package, Test string }
		if bytes.Contains(line, []byte(`\t(cached)`)) && json.Unmarshal(line, &event) == nil && event.Test == "" {
			reused = append(reused, event.Package)
		}
	})
	reused = slices.DeleteFunc(reused, func(pkg string) bool {
		isBlind, listed := blind()[pkg+".test"]
		return listed && !isBlind
	})
	if len(reused) == 0 {
		return failed
	}
	s.Printf("testing %s again: Go's cache does not see all that their tests can read\n",
		phrase.Count(len(reused), "package"))
	return cmp.Or(s.Run(env, slices.Concat(test, []string{"-count=1"}, reused)...), failed)
}

func isOwnGoFile(e helper.IndexEntry) bool {
	return path.Ext(e.Name) == ".go" && !strings.HasPrefix(e.Name, "../")
}

func hasSeveralTestFolders(files []helper.IndexEntry) bool {
	folders := map[string]bool{}
	for _, file := range files {
		if isOwnGoFile(file) && strings.HasSuffix(file.Name, "_test.go") {
			folders[path.Dir(file.Name)] = true
		}
	}
	return len(folders) > 1
}

// watch shows a program's output, and each line of it to visit.
func watch(s helper.Session, env, argv []string, visit func(line []byte)) error {
	cmd := s.Command(env, argv)
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	for lines := bufio.NewReader(pipe); err == nil; {
		var line []byte
		line, err = lines.ReadBytes('\n') // go test cuts long output into events
		s.Printf("%s", line)
		visit(line)
	}
	return helper.Failure(cmd.Wait())
}

// goCacheKeys returns variables that Go's keys cover, with digests of what they would otherwise miss.
func goCacheKeys(s helper.Session, files []helper.IndexEntry) ([]string, error) {
	var headers []helper.IndexEntry
	for _, file := range files {
		if slices.Contains([]string{".h", ".hh", ".hpp", ".hxx", ".inc", ".c", ".cc", ".cpp", ".cxx"},
			path.Ext(file.Name)) {
			headers = append(headers, file)
		}
	}
	files = slices.DeleteFunc(slices.Clone(files), isOwnGoFile)
	// Every test's key covers GODEBUG, and the runtime ignores a setting that it does not know.
	digest := memo.Key(files, helper.Variables(), time.Now().Truncate(check.PassLifetime))
	env := []string{"GODEBUG=" + strings.TrimPrefix(os.Getenv("GODEBUG")+",actiondfiles="+digest[:16], ",")}
	if !includesAcrossFolders(s, headers) {
		return env, nil
	}
	own, err := s.Output(nil, "go", "env", "CGO_CPPFLAGS")
	return append(env, "CGO_CPPFLAGS="+own+" -DACTIOND_HEADERS=0x"+memo.Key(headers)[:16]), err
}

// includesAcrossFolders reports whether cgo may include a file from outside its package's
// folder. Go would not compile that package again after a change to it.
func includesAcrossFolders(s helper.Session, headers []helper.IndexEntry) bool {
	if len(headers) == 0 {
		return false
	}
	// it fails when there is none
	users, _ := s.Output(nil, "git", "grep", "-lzE", `^(import)?[[:space:]]*"C"`, "--", ":/*.go")
	for _, user := range git.Records(users) {
		isElsewhere := func(header helper.IndexEntry) bool { return path.Dir(header.Name) != path.Dir(user) }
		if slices.ContainsFunc(headers, isElsewhere) {
			return true
		}
	}
	return false
}
