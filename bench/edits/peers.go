package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// peer is a shell command that actiond is compared with.
type peer struct{ name, command string }

// change is what the sides are asked about.
type change struct {
	title string
	files []string
	base  string // the commit without it
}

func (p peer) commandFor(c change) string {
	var quoted []string
	for _, file := range c.files {
		quoted = append(quoted, "'"+strings.ReplaceAll(file, "'", `'\''`)+"'")
	}
	return strings.NewReplacer("{files}", strings.Join(quoted, " "), "{base}", c.base).Replace(p.command)
}

// plainAndPeers returns the plain command, the peers that were named, and those that the clone has installed.
func (l *lab) plainAndPeers(ctx context.Context) []peer {
	peers := append([]peer{{"plain", l.plain}}, l.peers...)
	if !l.findPeers {
		return peers
	}
	offer := func(applies bool, name, command string) {
		if applies && !slices.ContainsFunc(peers, func(p peer) bool { return p.name == name }) {
			peers = append(peers, peer{name, command})
		}
	}
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(l.clone, name))
		return err == nil
	}
	const bin = "node_modules/.bin/"
	manifest, _ := os.ReadFile(filepath.Join(l.clone, "package.json"))
	uses := func(tool string) bool { return has(bin+tool) && strings.Contains(string(manifest), `"`+tool) }
	offer(uses("vitest"), "vitest", bin+"vitest related --run --passWithNoTests {files}")
	offer(uses("jest"), "jest", bin+"jest --changedSince={base} --passWithNoTests")
	offer(uses("turbo") && has("turbo.json"), "turbo", bin+"turbo run test")
	offer(uses("nx") && has("nx.json"), "nx", bin+"nx affected -t test --base={base}")
	python := "python3"
	if has(".venv/bin/python") {
		python = ".venv/bin/python"
	}
	hasTestmon := strings.Contains(l.plain, "pytest") && l.shell(ctx, python+" -c 'import testmon'").verdict == passed
	offer(hasTestmon, "testmon", python+" -m pytest -q --testmon")
	return peers
}
