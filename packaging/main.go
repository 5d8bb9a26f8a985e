// Command packaging writes the files that ship beside the binary: shell
// completions, man pages and third-party notices.
//
//	go run ./packaging DIR
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./packaging DIR")
	}
	root, dir := cli.Commands(), os.Args[1]
	completions, man := filepath.Join(dir, "completions"), filepath.Join(dir, "man")
	err := errors.Join(
		os.RemoveAll(man), os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755),
		root.GenBashCompletionFileV2(filepath.Join(completions, "actiond.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_actiond")),
		root.GenFishCompletionFile(filepath.Join(completions, "actiond.fish"), true),
		writeManual(root, man),
		writeNotices(filepath.Join(dir, "THIRD_PARTY_NOTICES")),
	)
	if err != nil {
		log.Fatal(err)
	}
}

// writeNotices copies the licence of Go and of each module in the binary, for any of its systems.
func writeNotices(path string) error {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	modules := []string{"Go\t" + strings.TrimSpace(string(goroot))}
	for _, system := range []string{"linux", "darwin"} {
		list := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}", "./cmd/actiond")
		list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), os.Stderr
		out, err := list.Output()
		if err != nil {
			return err
		}
		modules = append(modules, strings.Split(strings.TrimSpace(string(out)), "\n")...)
	}
	slices.Sort(modules)
	var notices strings.Builder
	notices.WriteString("actiond contains the software below, unchanged. The source of each, that of the\nMPL-2.0 modules included, is published under its module path and version.\n")
	for _, module := range slices.Compact(modules) {
		name, dir, _ := strings.Cut(module, "\t")
		files, _ := filepath.Glob(filepath.Join(dir, "[LCN][IiO][CcPT][EeYI][NnIC]*")) // LICENSE, COPYING, NOTICE
		if len(files) == 0 {
			return fmt.Errorf("%s has no licence file", name)
		}
		for _, file := range files {
			if text, err := os.ReadFile(file); err == nil { // else a folder
				fmt.Fprintf(&notices, "\n==== %s: %s\n\n%s", name, filepath.Base(file), text)
			}
		}
	}
	return os.WriteFile(path, []byte(notices.String()), 0o644)
}
