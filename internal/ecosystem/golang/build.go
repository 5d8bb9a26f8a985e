package golang

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"actiond/internal/ecosystem/helper"
)

const defaultPlatforms = "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64"

// build compiles every package for each platform, and leaves the programs in a folder.
func build(s helper.Session, args []string) error {
	outDir := args[0]
	for platform := range strings.FieldsSeq(cmp.Or(os.Getenv("GO_PLATFORMS"), defaultPlatforms)) {
		system, arch, ok := strings.Cut(platform, "/")
		if !ok {
			return fmt.Errorf("GO_PLATFORMS holds %q; list platforms such as linux/amd64, with spaces between them",
				platform)
		}
		s.Printf("building for %s\n", platform)
		if err := buildFor(s, system, arch, outDir); err != nil {
			s.Printf("cannot build for %s; `env: {GO_PLATFORMS: ...}` on this check chooses the platforms\n", platform)
			return err
		}
	}
	return nil
}

func buildFor(s helper.Session, system, arch, outDir string) error {
	env := append(headerEnv(s, "go"), "GOOS="+system, "GOARCH="+arch)
	if system != runtime.GOOS || arch != runtime.GOARCH {
		env = append(env, "CGO_ENABLED=0")
	}
	if err := s.Run(env, "go", "build", "-trimpath", "-o", os.DevNull, "./..."); err != nil {
		return err
	}
	listed, err := s.Output(env, "go", "list", "-f",
		`{{if and (eq .Name "main") (or .GoFiles .CgoFiles)}}{{.ImportPath}}{{end}}`, "./...")
	if err != nil {
		return err
	}
	packages := strings.Fields(listed)
	for _, pkg := range packages {
		name := programName(pkg)
		clashes := func(other string) bool { return other != pkg && programName(other) == name }
		if slices.ContainsFunc(packages, clashes) {
			name = strings.ReplaceAll(pkg, "/", "_")
		}
		if name += "-" + system + "-" + arch; system == "windows" {
			name += ".exe"
		}
		if err := s.Run(env, "go", "build", "-trimpath", "-o", path.Join(outDir, name), pkg); err != nil {
			return err
		}
		s.Printf("built %s\n", name)
	}
	return nil
}

// programName drops a major version, as `go install` does.
func programName(pkg string) string {
	if dir, name := path.Split(pkg); dir != "" && len(name) > 1 && strings.TrimRight(name, "0123456789") == "v" {
		return path.Base(dir)
	}
	return path.Base(pkg)
}

// gofmt checks, or with -w rewrites, the files that ./... would reach.
// gofmt itself descends into testdata and exits with 0.
func gofmt(s helper.Session, flags []string) error {
	const filesPerCall = 500
	names, err := s.Files()
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return path.Ext(name) != ".go" || slices.ContainsFunc(strings.Split(name, "/"), isIgnored)
	})
	mode := "-l"
	if slices.Contains(flags, "-w") {
		mode = "-w"
	}
	for batch := range slices.Chunk(names, filesPerCall) {
		listed, failed := s.Output(nil, slices.Concat([]string{"gofmt", mode, "--"}, batch)...)
		for name := range strings.Lines(listed) {
			s.Printf("%s:1: error: not formatted; run gofmt -w\n", strings.TrimSpace(name))
			failed = helper.ErrFailed
		}
		err = cmp.Or(err, failed)
	}
	return err
}
