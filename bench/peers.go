package main

import (
	"fmt"
	"strings"
)

// noOp is a check that does nothing but depend on every file, so that it runs after any edit.
const noOp = "test -e .git/index"

// noOpProject has the given numbers of files and of checks that do nothing, for actiond and for each peer.
func noOpProject(fileCount, checks int) map[string]string {
	files := map[string]string{
		".actiond.yml":            "checks:\n  ci-lint-hooks: {enabled: false}\n", // those are a peer's
		"lefthook.yml":            "no_auto_install: true\nbench:\n  parallel: true\n  jobs:\n",
		".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks:\n",
		"workflow.yml":            "on: push\njobs:\n  all:\n    runs-on: host\n    steps:\n    - uses: actions/checkout@v4\n",
	}
	for i := range checks {
		files[".actiond.yml"] += fmt.Sprintf("  c%d: {run: %s}\n", i, noOp)
		files["lefthook.yml"] += fmt.Sprintf("    - {name: c%d, run: 'true'}\n", i)
		files[".pre-commit-config.yaml"] += fmt.Sprintf("  - {id: c%d, name: c%[1]d, entry: 'true', language: system, pass_filenames: false, always_run: true}\n", i)
		files["workflow.yml"] += fmt.Sprintf("    - {name: c%d, run: 'true'}\n", i)
	}
	for i := range fileCount {
		files[fmt.Sprintf("src/p%d/q%d/f%d.txt", i/500, i/20, i)] = strings.Repeat(fmt.Sprintln("line of file", i), 40)
	}
	return files
}

func hookRunners(dir string) []contender {
	return []contender{
		{name: "lefthook, in place", dir: dir, argv: []string{"lefthook", "run", "bench"}, expect: "c0"},
		{name: "prek, in place", dir: dir, argv: []string{"prek", "run", "--all-files"}, expect: "Passed"},
	}
}

// act is the one peer that also runs its jobs in a copy of the tree.
func act(dir string) contender {
	return contender{
		name: "act, on the host", dir: dir, expect: "Job succeeded",
		argv: append(strings.Fields("act push -W workflow.yml -P host=-self-hosted --no-cache-server --container-daemon-socket - --action-cache-path"), dir+"-act"),
	}
}

// turborepo is the one peer with a cache of results. It has a repository of
// its own, because actiond would find checks in its package.json.
func (l *lab) turborepo(fileCount, checks int) contender {
	argv, scripts, tasks := []string{"turbo", "run"}, []string{}, []string{}
	for i := range checks {
		argv = append(argv, fmt.Sprint("c", i))
		scripts, tasks = append(scripts, fmt.Sprintf(`"c%d": "true"`, i)), append(tasks, fmt.Sprintf(`"c%d": {}`, i))
	}
	files := noOpProject(fileCount, checks)
	files["package.json"] = `{"name": "bench", "packageManager": "npm@10.0.0", "scripts": {` + strings.Join(scripts, ", ") + `}}`
	files["turbo.json"], files[".gitignore"] = `{"tasks": {`+strings.Join(tasks, ", ")+`}}`, ".turbo\n"
	return contender{name: "Turborepo, from its cache", dir: l.repo("turbo", files), argv: argv, expect: "FULL TURBO"}
}
