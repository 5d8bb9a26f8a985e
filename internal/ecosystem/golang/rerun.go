package golang

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/spec"
)

func diagnosis() spec.Diagnosis {
	return spec.Diagnosis{
		ForeignFolders: []string{"/pkg/mod/", "/go/src/runtime/", "/go/src/testing/"},
		ForeignRoots:   []string{"/usr/local/go/", "_testmain.go"},
		ForeignNames:   []string{"testing.go"},
		Reruns:         map[string]spec.Rerun{"go test": withTags("go test"), "go vet": withTags("go vet")},
		Fields: map[string]func(spec.Failure) string{
			"package": func(f spec.Failure) string { return cmp.Or(f.Captured["package"], "./...") },
			"goDir":   folderOf,
			"goTest": func(f spec.Failure) string {
				return "^" + strings.ReplaceAll(regexp.QuoteMeta(f.Test), "/", "$/^") + "$"
			},
		},
	}
}

func folderOf(f spec.Failure) string {
	dir := path.Dir(f.File)
	switch {
	case f.Outside:
		return ""
	case dir == "." || path.IsAbs(dir) || strings.Index(f.File, ":/") == 1:
		return dir
	}
	return "./" + dir
}

// withTags keeps the check's build tags, or the rerun would pass without the failing file.
func withTags(start string) spec.Rerun {
	return func(rest string, check spec.Check) string {
		for _, call := range shell.Reachable(check.Command) {
			if tags := call.Option("-tags"); tags != "" && !strings.ContainsAny(tags, "$`") {
				return start + " " + tags + " " + rest
			}
		}
		return ""
	}
}
