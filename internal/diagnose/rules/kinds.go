package rules

import (
	"slices"
	"strings"

	"actiond/internal/core/finding"
	"actiond/internal/logs/match"
)

// Kind is a type of failure.
type Kind struct {
	Type      string
	Category  finding.Category
	Transient bool // a plain retry may pass
	BeatsTest bool // it describes a failure better than "a test failed" does
	Secret    bool // a credential is missing or lacks a right
	Hint      string
	LocalHint string // replaces a Hint about hosted CI, for a check that ran here
	Rerun     string // for a failure whose rule has none
}

const rerunHint = "Run the failing test alone, then fix the code or, if the change is intended, the expectation."

// The kinds that code outside the rules assigns.
var (
	Unknown         = &Kind{Type: "unknown_error", Category: finding.Unknown}
	Test            = &Kind{Type: "test_failed", Category: finding.Test, Hint: rerunHint}
	Lint            = &Kind{Type: "lint_failed", Category: finding.Lint}
	Typecheck       = &Kind{Type: "typecheck_failed", Category: finding.Typecheck, Hint: "Fix the first type error: later ones often follow from it."}
	Build           = &Kind{Type: "build_failed", Category: finding.Build, Hint: "Fix the first error: later ones often follow from it."}
	Timeout         = &Kind{Type: "timeout", Category: finding.Timeout, Hint: "Look at what ran last for a hang or a wait for input. If it is only slow, raise the time limit."}
	OutOfMemory     = &Kind{Type: "out_of_memory", Category: finding.Infra, Transient: true, BeatsTest: true, Hint: "The process ran out of memory or was killed. `dmesg | tail` tells which; run fewer jobs at once or give it more memory."}
	DiskFull        = &Kind{Type: "disk_full", Category: finding.Infra, Transient: true, BeatsTest: true, Hint: "See what is full with `df -h`, free some space and retry."}
	Crash           = &Kind{Type: "crash", Category: finding.Unknown}
	CommandNotFound = &Kind{Type: "command_not_found", Category: finding.Dependency, Hint: "Install the program or put it on PATH; `command -v NAME` shows whether the shell finds it."}
	Runner          = &Kind{Type: "runner_failed", Category: finding.Infra, Transient: true, Hint: "The machine failed, not the code. Retry, for example with `gh run rerun --failed`.", LocalHint: "The machine failed, not the code. Free the port, lock or device that the message names, and run the check again."}
	GoTestDied      = &Kind{Type: "go_test_failed", Category: finding.Test, Rerun: "go test -v {package} -run {goTest}", Hint: "The test binary died, as it does after `os.Exit`, `log.Fatal` or a panic in a goroutine. With `-v` it shows which test was running."}
	DependencyBuild = &Kind{Type: "dependency_build_failed", Category: finding.Dependency, Hint: "The error is in that package's own build. Try a version that has a wheel for this Python, or install what its build needs."}
	Toolchain       = &Kind{Type: "toolchain_mismatch", Category: finding.Dependency, BeatsTest: true, Hint: "The installed toolchain or runtime is not one that this code or tool supports. Pin one that is, or upgrade the tool."}
	Permission      = &Kind{Type: "permission_denied", Category: finding.Permission, Hint: "Check the owner and mode with `ls -l`. For a script in git: `git update-index --chmod=+x FILE`."}
)

var (
	goBuild      = &Kind{Type: "go_build_failed", Category: finding.Build, Hint: "Fix the first error, then run `go vet ./...`, which compiles the tests too."}
	goTest       = &Kind{Type: "go_test_failed", Category: finding.Test, Hint: "Add `-v -count=1` to the rerun command to see the test's own log."}
	goRace       = &Kind{Type: "go_data_race", Category: finding.Test, Hint: "Guard the two accesses shown, then confirm with `go test -race -count=20`."}
	goVet        = &Kind{Type: "go_vet_failed", Category: finding.Lint, Hint: "Fix the report, then run `go vet ./...`."}
	golangci     = &Kind{Type: "golangci_lint_failed", Category: finding.Lint, Hint: "`golangci-lint run --fix` repairs what it can."}
	goModTidy    = &Kind{Type: "go_mod_tidy", Category: finding.Dependency, Hint: "Run `go mod tidy` and commit go.mod and go.sum."}
	pytest       = &Kind{Type: "pytest_failed", Category: finding.Test, Hint: "`pytest --last-failed -x -l` reruns the failures and shows local variables."}
	pythonModule = &Kind{Type: "python_module_not_found", Category: finding.Dependency, BeatsTest: true, Hint: "Declare the package in the project's requirements, or fix the import; `python -m pip list` shows what is installed."}
	pipInstall   = &Kind{Type: "pip_install_failed", Category: finding.Dependency, Hint: "Check the name, the version and the Python version with `python -m pip index versions NAME`."}
	jest         = &Kind{Type: "jest_test_failed", Category: finding.Test, Hint: "`npx jest --onlyFailures` reruns the failures; `-u` accepts snapshots that changed on purpose."}
	npmInstall   = &Kind{Type: "npm_install_failed", Category: finding.Dependency, Hint: "`npm view NAME versions` shows what exists, and `npm explain NAME` who needs it."}
	npmLockfile  = &Kind{Type: "npm_lockfile_mismatch", Category: finding.Dependency, Hint: "Run the package manager's plain `install`, and commit the lockfile."}
	npmModule    = &Kind{Type: "npm_module_not_found", Category: finding.Dependency, BeatsTest: true, Hint: "For a package, run `npm install NAME`. For a path, check its spelling and case, and that the file is committed."}
	javaTest     = &Kind{Type: "java_test_failed", Category: finding.Test, Hint: rerunHint}
	maven        = &Kind{Type: "maven_build_failed", Category: finding.Build, Hint: "`mvn -e verify` shows the full error."}
	gradle       = &Kind{Type: "gradle_build_failed", Category: finding.Build, Hint: "`./gradlew build --stacktrace` shows the full error."}
	link         = &Kind{Type: "link_failed", Category: finding.Build, Hint: "Add the object or library that defines the symbol; `nm -C FILE` lists what one defines."}
	docker       = &Kind{Type: "docker_build_failed", Category: finding.Build, Hint: "`docker build --progress=plain .` shows the step's whole output."}
	format       = &Kind{Type: "format_failed", Category: finding.Lint, Hint: "Run the formatter and commit the result."}
	staleFiles   = &Kind{Type: "uncommitted_changes", Category: finding.Lint, Hint: "Run the step's command locally, review `git diff` and commit the result."}
	dependency   = &Kind{Type: "dependency_failed", Category: finding.Dependency, Hint: "Check that the named version exists and fits the other constraints, then update any lockfile."}
	vulnerable   = &Kind{Type: "vulnerable_dependency", Category: finding.Dependency, Hint: "Upgrade the package, or what depends on it, to a version that the advisory calls patched."}
	installer    = &Kind{Type: "dependency_failed", Category: finding.Dependency}
	refusedPush  = &Kind{Type: "permission_denied", Category: finding.Permission, Secret: true, Hint: "The server's rules refuse this push. Give the token the right that the message names, or go through a pull request."}
	publishing   = &Kind{Type: "permission_denied", Category: finding.Permission, Secret: true, Hint: "The registry refused the upload. Check that the token is set, has not expired and may publish under this name."}
	released     = &Kind{Type: "version_exists", Category: finding.Build, Hint: "This version is already published. Raise it, or skip the upload."}
	workflow     = &Kind{Type: "workflow_invalid", Category: finding.Build, Hint: "The cause is in the workflow's file, or in an action that it uses."}
	noContainers = &Kind{Type: "container_engine", Category: finding.Infra, BeatsTest: true, Hint: "`docker version` shows whether an engine answers, and which API versions it and the client speak."}
	exception    = &Kind{Type: "uncaught_exception", Category: finding.Unknown, Hint: "Start at {file}, the innermost frame in your own code."}
	coverage     = &Kind{Type: "coverage_too_low", Category: finding.Test, Hint: "Add tests for the uncovered lines in the coverage report."}
	conflict     = &Kind{Type: "merge_conflict", Category: finding.Build, Hint: "Resolve the conflict; `git diff --check` finds leftover markers."}
	checkout     = &Kind{Type: "git_failed", Category: finding.Infra, Hint: "Check that the ref exists with `git ls-remote origin`, and that the clone is deep enough."}
	network      = &Kind{Type: "network_error", Category: finding.Network, Transient: true, Hint: "Retry, for example with `gh run rerun --failed`. If it persists, probe the host with `curl -v URL`.", LocalHint: "Run the check again. If it persists, look at the proxy and registry settings, and probe the host with `curl -v URL`."}
	unreachable  = &Kind{Type: "connection_failed", Category: finding.Network, Hint: "Check that the service is up and trusted before this step, with `curl -v URL`."}
	rateLimit    = &Kind{Type: "rate_limited", Category: finding.Network, Transient: true, Hint: "Wait and retry with `gh run rerun --failed`; authenticated requests get a higher limit.", LocalHint: "Wait and run the check again; authenticated requests get a higher limit."}
	credentials  = &Kind{Type: "permission_denied", Category: finding.Permission, Secret: true, Hint: "Check that the token or key is set and allowed to do this (`gh auth status`, `ssh-add -l`). Runs from forks get no secrets.", LocalHint: "A check gets a token or the SSH agent only if its `pass_env` in .actiond.yml names the variable."}
	storageLimit = &Kind{Type: "storage_limit", Category: finding.Infra, Hint: "The server refuses this much data. Upload less, delete old artifacts or raise the limit."}
	compilerBug  = &Kind{Type: "compiler_crashed", Category: finding.Build, Hint: "The compiler itself crashed. Retry without the build cache; if it recurs, try another version."}
	staleCache   = &Kind{Type: "corrupt_cache", Category: finding.Infra, Transient: true, Hint: "A download or a cached file is damaged. Delete the cache (`gh cache delete --all`) and retry.", LocalHint: "A download or a cached file is damaged. Delete the file that the message names, and run the check again."}
	cancelled    = &Kind{Type: "cancelled", Category: finding.Infra, Transient: true, Hint: "A person, a newer run, a failed sibling job or the time limit stopped this job; `gh run view` tells which."}
	jobTimeout   = &Kind{Type: "timeout", Category: finding.Timeout, Transient: true, Hint: "Look at what ran last for a hang. If it is only slow, retry with `gh run rerun --failed` or raise the time limit."}
)

// ByExitCode returns the kind that a shell's exit code stands for, or nil.
func ByExitCode(code int) *Kind {
	switch code {
	case 124:
		return Timeout
	case 126:
		return Permission
	case 127:
		return CommandNotFound
	case 137:
		return OutOfMemory
	case 132, 134, 135, 136, 139:
		return Crash
	}
	return nil
}

// work lists the words that tell what a command does. "*" stands for any letters.
var work = []struct {
	words string
	kind  *Kind
}{
	{"audit govulncheck trivy grype snyk osv", vulnerable},
	{"tsc mypy pyright typecheck types phpstan psalm", Typecheck},
	{"prettier *fmt fmtcheck format formatting black isort spotless*", format},
	{"*lint lint* ruff flake clippy vet rubocop shellcheck staticcheck checkstyle* detekt* spotbugs* pmd codespell typos biome analyze", Lint},
	{"*test tests jest mocha rspec phpunit tox playwright cypress", Test},
	{"build compile bake cmake ninja gcc clang webpack", Build},
	{"install sync setup", dependency},
}

// ByCommand guesses from a command's words what kind of work it does, or returns nil.
func ByCommand(command string) *Kind {
	var words []string
	for argument := range strings.FieldsSeq(strings.ToLower(command)) {
		if argument[0] != '-' {
			words = append(words, strings.FieldsFunc(argument, func(r rune) bool { return r < 'a' || r > 'z' })...)
		}
	}
	for _, w := range work {
		for pattern := range strings.FieldsSeq(w.words) {
			if slices.ContainsFunc(words, func(word string) bool {
				start, end, wild := strings.Cut(pattern, "*")
				return word == pattern || wild && strings.HasPrefix(word, start) && strings.HasSuffix(word, end) && word != "latest"
			}) {
				return w.kind
			}
		}
	}
	return nil
}

// subjects lists the words that tell what an error is about, where no rule knows it.
var subjects = []struct {
	pattern  string
	category finding.Category
}{
	{`\b(?:unauthori[sz]ed|forbidden|denied|credentials?|authenticat\w+|permissions?|(?:access|api|auth) (?:token|key))\b`, finding.Permission},
	{`\b(?:lock ?file|dependenc(?:y|ies)|install\w*|registry|formula|gems?|pods?|crates?|requires? .*version)\b|\bpackages? `, finding.Dependency},
	{`\b(?:tests?|specs?|snapshots?)\b`, finding.Test},
	{`\b(?:compil\w+|build\w*|bundl\w+|dockerfile|pars(?:e|ing)|config\w*)\b|\.(?:tf|s[ac]ss) ?$`, finding.Build},
}

// BySubject guesses a category from the words of an error, and the name of its file.
func BySubject(text string) finding.Category {
	for _, s := range subjects {
		if match.Lazy(s.pattern).Match([]byte(strings.ToLower(text))) {
			return s.category
		}
	}
	return finding.Unknown
}
