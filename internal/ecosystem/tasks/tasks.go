// Package tasks describes the task runners and hook managers that belong to no language, and the shell's own commands.
package tasks

import (
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/spec"
)

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "tasks", Commands: commands(), Hooks: hookJobs,
			Launchers: "env, time, timeout, xargs, exec, nice, xvfb-run, mise exec, mise x",
			Menders: []detect.Mender{
				{Fits: "pre-commit run, prek run", Signs: []string{"files were modified by this hook"}},
			},
			Tasks: []*detect.TaskFile{
				{Programs: []string{"just"}, Tasks: justRecipes},
				{Programs: []string{"task"}, Tasks: taskfileTasks},
				{Programs: []string{"mise"}, Tasks: miseTasks, BringsTools: true},
				{Programs: []string{"pre-commit", "prek"}, Tasks: preCommitHooks, BringsTools: true},
			},
		},
		Readers: map[string]reading.Format{reading.Linter: {Obstacles: []string{
			// A hook manager, or a script, could not fetch its tools.
			"An unexpected error has occurred: CalledProcessError", "error: Failed to init hooks",
			"fatal: unable to access '", "npm error code ENOTFOUND", "npm error code EAI_AGAIN",
		}}},
		Guard: spec.Guard{
			Settings: []string{
				`\.?justfile|taskfile(\.dist)?\.ya?ml|\.?mise\.toml`, `\.?lefthook\.ya?ml|\.pre-commit-config\.yaml`,
			},
		},
	}
}

func commands() detect.Commands {
	return detect.Commands{
		detect.Lints: "typos, codespell, actionlint, yamllint, hadolint, zizmor, vale, reuse lint, ec",
		detect.Compares: `git diff, git diff-index, git diff-files, git status, git ls-files -m,
			git ls-files --modified`,
		detect.Asserts: "test, [, grep, egrep, rg, diff, cmp, exit, false, git grep",
		detect.Touches: `mkdir, cp, mv, rm, rmdir, ln, touch, chmod, tee, sed -i*, tar, unzip, zip, gzip, patch,
			install`,
		detect.Idles: `echo, printf, true, :, set, unset, export, cd, pushd, popd, pwd, ls, cat, head, tail, wc, sort,
			uniq, cut,
			tr, awk, sed, find, which, command, type, date, uname, nproc, sleep, printenv, basename, dirname, realpath,
			readlink,
			mktemp, du, df, free, jq, yq, for, read, return, shift, trap, wait, break, continue, ulimit, lscpu, id,
			whoami, tree,
			git diff --name-only --cached, git rev-parse, git describe, git log, git show, git ls-files, git add,
			git update-index, git branch, git version,
			git merge-base, codecov`,
		detect.Installs: `sudo, apt, apt-get, brew, dnf, yum, apk, pacman, snap, choco, git config, git fetch, git lfs,
			git submodule, mise install, mise trust, pre-commit install, lefthook install`,
		detect.Provides: `docker, docker-compose, podman, kind, minikube, k3d, systemctl, service, sudo systemctl,
			sudo service,
			sudo docker, sudo -u, curl, wget, nc, psql, mysql, createdb, redis-cli, redis-server, nohup, kill, pkill,
			killall,
			eval, nix, nix-shell, git clone, git checkout, git switch, git reset, git clean, git stash, git apply,
			git merge,
			git rebase, git restore, git worktree`,
		detect.Publishes: `git push, git commit, git tag, gh, hub, glab, docker push, docker login, podman push, ssh,
			scp, rsync,
			aws, gcloud, gsutil, az, kubectl, helm, terraform, tofu, pulumi, flyctl, fly, heroku, serverless,
			ansible-playbook,
			cosign, gpg, sonar-scanner`,
		detect.Asks: "trivy, grype, osv-scanner, lychee, markdown-link-check",
	}
}
