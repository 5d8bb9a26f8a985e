package rules

// environmentRules hold causes that lie around the code: in toolchains, installers, registries, containers and workflows.
var environmentRules = []Rule{
	{
		Name: "toolchain", Kind: Toolchain, Strength: Cause,
		Keys: []string{
			"Unsupported class file major version", "UnsupportedClassVersionError", "invalid target release", "invalid source release",
			"requires JVM 1", "requires at least JVM runtime", "Cannot find a Java installation", "is lower than the targeted Go version",
			"go.mod requires go >=", "requires newer Go version", ": toolchain not available", "is not supported by the following package",
			"or newer, while the currently active", "cannot be built because it requires rustc", "that feature is not stabilized in this version",
			"does not understand this lock file", "but your php version", "but your Gemfile specified", "requires Ruby version", "NETSDK1045",
			"A compatible .NET SDK was not found", "You must install or update .NET", "using NODE_MODULE_VERSION", "Node.js version >= ", "requires at least Node.js",
			"ERR_OSSL_EVP_UNSUPPORTED", "ERR_PNPM_UNSUPPORTED_ENGINE", "ERR_PNPM_BAD_PM_VERSION", "Multiple versions of pnpm specified", "No interpreter found for Python",
			"Poetry was unable to find a compatible version", "or higher is required.  You are running", "has been removed from CMake", "Unable to find a destination matching",
			"invalid developer directory", "The current Dart SDK version is", "Unsupported Terraform Core version",
			"plugin requires Java ", "Minimum supported Gradle version", "The Angular CLI requires a minimum", "compiled with an incompatible version of Kotlin", "is using Swift tools version",
			": cannot compile Go 1.", "incompatible with the project's Python requirement", "npm error code EBADENGINE", "npm ERR! code EBADENGINE",
		},
		Example: "java.lang.UnsupportedClassVersionError: shop/Cart has been compiled by a more recent version of the Java Runtime",
	},
	{
		Name: "toolchain version", Kind: Toolchain, Strength: Cause,
		Keys:    []string{"with architecture '", "release version ", "feature `edition", "version `GLIBC", "Unable to find Node version", "Unable to find Go version", "Could not find satisfied version"},
		Head:    `with architecture '\w+' was not found|release version \d+ not supported|edition\d+. is required|GLIBC\S+ not found|(?:Unable to|Could not) find \w+ version`,
		Example: "error: release version 25 not supported",
	},
	{
		Name: "resolver", Kind: dependency, Strength: Crashed,
		Keys:    []string{"No solution found when", "version solving failed"},
		Example: "Because shop depends on left-pad ^9 which doesn't match any versions, version solving failed.",
	},
	{
		Name: "unfit runtime", Kind: Toolchain, Strength: Crashed,
		Keys:    []string{"requires a different Python", `The engine "node" is incompatible`},
		Example: "ERROR: Package 'shop' requires a different Python: 3.9.2 not in '>=3.11'",
	},
	{
		Name: "pnpm build scripts", Kind: installer, Strength: Cause,
		Keys:    []string{"ERR_PNPM_IGNORED_BUILDS"},
		Hint:    "Say which of these packages may run their scripts, with `pnpm approve-builds`, and commit the result.",
		Example: " ERR_PNPM_IGNORED_BUILDS  Ignored build scripts: sharp",
	},
	{
		Name: "pnpm release age", Kind: installer, Strength: Cause,
		Keys: []string{"ERR_PNPM_MINIMUM_RELEASE_AGE"}, Head: `^`, Until: `^$`,
		Details: []string{`^\s+(?P<msg>\S+@\d.+)`},
		Hint:    "pnpm refuses a version that is too new or not in the registry. Lock an older one, or wait.",
		Example: "✗ Lockfile failed supply-chain policy check (9 entries in 1s)\n" +
			"[ERR_PNPM_MINIMUM_RELEASE_AGE_VIOLATION] 1 lockfile entries failed verification:\n" +
			"  left-pad@2.0.0 could not be checked against minimumReleaseAge",
	},
	{
		Name: "patch", Kind: installer, Strength: Cause,
		Keys:    []string{"Failed to apply patch for package", "ERR_PNPM_PATCH", "ERR_PNPM_UNUSED_PATCH"},
		Hint:    "The package is no longer what the patch was made for. Make the patch again, or pin the former version.",
		Example: "**ERROR** Failed to apply patch for package left-pad at path\n    node_modules/left-pad",
	},
	{
		Name: "pinned hash", Kind: installer, Strength: Cause,
		Keys:    []string{"hash mismatch in fixed-output", "DO NOT MATCH THE HASHES", "Dependency verification failed", "checksum verification of the file failed", ": checksum mismatch", "ERR_PNPM_TARBALL_INTEGRITY"},
		Hint:    "What was fetched is not what the recorded hash stands for. If the dependency changed on purpose, record the new hash.",
		Example: "ERROR: THESE PACKAGES DO NOT MATCH THE HASHES FROM THE REQUIREMENTS FILE.",
	},
	{
		Name: "system Python", Kind: installer, Strength: Cause,
		Keys:    []string{"externally-managed-environment"},
		Hint:    "This Python belongs to the system. Install into a virtual environment.",
		Example: "error: externally-managed-environment",
	},
	{
		Name: "apt", Kind: installer, Strength: Cause,
		Keys: []string{"E: Failed to fetch", "E: The repository"}, Head: `E: (?:Failed to fetch .* 404 +Not Found|The repository .* (?:Release file|is not signed))`,
		Hint:    "The package lists are out of date, or this release has left the mirror. Run `apt-get update` first, or move to a supported release.",
		Example: "E: The repository 'http://example.com/debian old Release' does not have a Release file.",
	},
	{
		Name: "installer", Kind: installer, Strength: Cause,
		Keys: []string{
			"ERR_PNPM_WORKSPACE_PKG", "Cannot find matching keyid", "However the current global version of Yarn", "This project is configured to use ", "Your bundle only supports platforms",
			"frozen mode is set", "lock file is not up to date with", "missing from your system. Install or enable PHP", "unable to select packages",
			"PackagesNotFoundError", "LibMambaUnsatisfiableError", "No available formula", "Unable to find a match: ",
			"does not contain a compatible set of packages", "`brew link` step did not", "Terms of Service have not been accepted", "was not found in the pkg-config search path", "required by crate `",
			"pytest: error: unrecognized arguments: --", "cannot load such file -- ", "You have already activated ", "ESLint couldn't find the ",
		},
		Example: "ERROR: unable to select packages:\n  libfoo (no such package):",
	},
	{
		Name: "manifest", Kind: Build, Strength: Cause,
		Keys:    []string{"failed to parse manifest at", "failed to load manifest for workspace member", "Non-parseable POM", "errors parsing go.mod", "code EJSONPARSE"},
		Example: "error: failed to parse manifest at `/repo/Cargo.toml`\n\nCaused by:\n  missing field `name`",
	},
	{
		Name: "published already", Kind: released, Strength: Cause,
		Keys: []string{
			"cannot publish over the previously", "EPUBLISHCONFLICT", "File already exists. See http", "File already exists ('", "` is already uploaded", "already exists on crates.io index", "Repushing of gem versions",
			"be overwritten because the repository is immutable", `"resource":"Release","code":"already_exists"`,
		},
		Example: "npm error You cannot publish over the previously published versions: 1.0.0.",
	},
	{
		Name: "publishing", Kind: publishing, Strength: Cause,
		Keys: []string{
			"Not Found - PUT ", "Forbidden - PUT ", "Unauthorized - PUT ", "code EOTP", "invalid-publisher", "Trusted publishing exchange failure",
			"Invalid or non-existent authentication", "push access denied", "please run `cargo login`",
		},
		Unless:  `cannot publish over|too similar`,
		Example: "npm error 404 Not Found - PUT https://example.com/shop - Not found",
	},
	{
		Name: "refused push", Kind: refusedPush, Strength: Cause,
		Keys: []string{
			"refusing to allow a", "GH006: Protected branch", "Changes must be made through a pull request", "protected branch hook declined",
			"denied to github-actions", "not permitted to create or approve pull", "not allowed to push code to",
		},
		Example: "remote: error: GH006: Protected branch update failed for refs/heads/main.",
	},
	{
		Name: "workflow permissions", Kind: credentials, Strength: Cause,
		Keys:    []string{"ACTIONS_ID_TOKEN_REQUEST_URL env", `permission "id-token: write"`, "OpenID Connect token retrieval failed"},
		Hint:    "Give the job the permission `id-token: write`. Runs from forks never get it.",
		Example: "Error: Unable to get ACTIONS_ID_TOKEN_REQUEST_URL env variable",
	},
	{
		Name: "workflow", Kind: workflow, Strength: Cause,
		Keys: []string{
			"Invalid workflow file", "The workflow is not valid", "The template is not valid", "Unrecognized named-value", ".yml (Line: ", "Can't find 'action.yml'",
			"uses a deprecated version of `actions/", "Unable to process file command", "command is disabled. Please upgrade", "an artifact with this name already exists",
			"Artifact not found for name", "No files were found with the provided path", "Path Validation Error: Path(s)",
		},
		Unless:  `^Warning: `,
		Example: "##[error]Can't find 'action.yml', 'action.yaml' or 'Dockerfile' under '/repo/.github/actions/setup'.",
	},
	{
		Name: "secret in a push", Kind: &Kind{Type: refusedPush.Type, Category: refusedPush.Category}, Strength: Thrown,
		Keys:    []string{"Push cannot contain secrets"},
		Hint:    "Take the secret out of every commit that the message names, and revoke it.",
		Example: "remote: error: GH013: Repository rule violations found for refs/heads/main.\nremote:     - Push cannot contain secrets",
	},
	{
		Name: "actionlint", Kind: Lint, Strength: Diagnostic,
		Keys: []string{".yml:", ".yaml:"}, Head: `^` + position + `: (?P<msg>.* \[[a-z-]+\])$`,
		Example: ".github/workflows/ci.yml:3:3: job \"ship\" needs job \"build\" which does not exist in this workflow [job-needs]",
	},
	{
		Name: "hadolint", Kind: Lint, Strength: Thrown,
		Keys: []string{" DL3", " DL4"}, Head: `^(?P<file>\S+):(?P<line>\d+) (?P<msg>DL\d+ .*)`,
		Example: "Dockerfile:4 DL3020 error: Use COPY instead of ADD for files and folders",
	},
	{
		Name: "container engine", Kind: noContainers, Strength: Cause,
		Keys: []string{"valid Docker environment", " is too old", " is too new", "rootless Docker not found", "Could not find a working container runtime"}, Head: `Docker (?:environment|not found)|container runtime|client version [\d.]+ is too`,
		Example: "Error response from daemon: client version 1.40 is too old. Minimum supported API version is 1.44",
	},
	{
		Name: "unhealthy container", Kind: &Kind{Type: noContainers.Type, Category: noContainers.Category}, Strength: Cause,
		Keys:    []string{"dependency failed to start: container", "Failed to initialize container "},
		Hint:    "A service did not come up. Its own log says why: `docker logs NAME`.",
		Example: "dependency failed to start: container shop-db-1 is unhealthy",
	},
	{
		Name: "missing browser", Kind: &Kind{Type: installer.Type, Category: installer.Category, BeatsTest: true}, Strength: Cause,
		Keys:    []string{"launch: Executable doesn't exist", "Could not find Chrome (ver.", "the Cypress binary is missing", "No binary for Chrome"},
		Example: "Error: Could not find Chrome (ver. 131.0.6778.85).",
	},
	{
		Name: "processor", Kind: installer, Strength: Cause,
		Keys:    []string{"exec format error"},
		Hint:    "The program or image is for another processor, or a script lacks its `#!` line.",
		Example: "exec /bin/sh: exec format error",
	},
	{
		Name: "advisories", Kind: vulnerable, Strength: Cause,
		Keys: []string{"known vulnerabilit", "vulnerabilities found", "vulnerability found", "security vulnerability advisor", "detected vulnerable packages"}, Head: `(?i)\b[1-9]\d* (?:known |security )?vulnerabilit|detected vulnerable`,
		Unless:  `\d+ vulnerabilities found - |packages?\.$`, // an installer's remark
		Example: "Found 2 security vulnerability advisories affecting 1 package:",
	},
}
