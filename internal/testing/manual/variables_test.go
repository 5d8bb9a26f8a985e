package manual

// variable describes one or more variables, whose names are separated by spaces.
type variable struct{ names, fallback, meaning string }

type variableGroup struct {
	title, introduction string
	variables           []variable
}

// internalVariables carry state between actiond's own processes, and are no part of the manual.
const internalVariables = `ACTIOND_ALONE ACTIOND_CHECKOUT ACTIOND_ENV_FILE ACTIOND_GROUP ACTIOND_HAS_C
	ACTIOND_HOOK_CALL ACTIOND_HOOK_PARENT ACTIOND_LOGS ACTIOND_OURS ACTIOND_TESTS ACTIOND_UNITS ACTIOND_WORKSPACE`

var variablesRead = []variableGroup{
	{"General", "Set these for every command, including the one that starts the daemon.", []variable{
		{"ACTIOND_HOME", "`~/.localgithub/actions`", "[The state folder](../operations.md#the-state-folder)"},
		{"ACTIOND_CONFIG_PATH", "`config.json` in the state folder", "The [settings file](configuration.md#configjson)"},
		{"ACTIOND_DATABASE_URL", "", "The URL of a [PostgreSQL](../operations.md) database to use in place of SQLite"},
		{"ACTIOND_IDLE_TIMEOUT", "`1m`", "How long a daemon that was started on demand stays up without work"},
		{"NO_COLOR", "", "Any value switches colour off"},
		{"BROWSER", "the desktop's", "The program that `actiond open` starts"},
	}},
	{"Checks", "These are read from the command that starts a run.", []variable{
		{"ACTIOND_OBSERVE", "", "`off` runs checks without [observing what they read](caching.md#what-is-observed)"},
		{"ACTIOND_LEARN", "in idle time", "When to [learn what each test executes](caching.md#go). " +
			"`off` never does. `eager` does so at normal priority"},
		{"ACTIOND_CONFINE", "", "`on` runs checks in a sandbox. " +
			"`off` stops an [agent's hooks](agent-hooks.md) from doing so when the agent itself is sandboxed"},
	}},
	{"Coding agents", "Set the first three in the environment of the agent's client.", []variable{
		{"ACTIOND_HOOK_WAIT", "", "A time, such as `2m`, that shortens how long an agent's hook waits for a verdict"},
		{"ACTIOND_MCP_WAIT", "`44s`", "How long an MCP call without a `timeout` [waits](mcp.md#waiting)"},
		{"ACTIOND_MCP_ALLOW_LIFECYCLE", "", "`1` enables the MCP tools that start and stop the service"},
		{"CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME", "", "Where to find that client's settings"},
		{"OPENCODE_BIN", "on `PATH` or in `~/.opencode/bin`", "The OpenCode program that [fixes](fixes.md) use"},
		{"OPENCODE_MODEL", "", "OpenCode's model, as `provider/model`. It overrides `agent.model`"},
	}},
	{"The service", "These are read from the environment of [`actiond start`](service.md).", []variable{
		{"ACTIOND_PORT", "`3000`", "The port of the API and the console. `0` takes any free port"},
		{"ACTIOND_BIND", "`127.0.0.1`", "The address to listen on. This listener has no TLS"},
		{"ACTIOND_TOKEN", "generated at the first start", "The [API's token](http-api.md#access)"},
		{"ACTIOND_CORS_ORIGIN", "", "Further origins that may call the API, separated by commas"},
		{"ACTIOND_LGH_URL", "from LGH's `config.yaml`, else `http://localhost:9418`", "Where statuses are posted"},
		{"ACTIOND_WORKER_LISTEN", "", "The `ADDRESS:PORT` of a listener for workers on other machines"},
		{"ACTIOND_TLS_CERT ACTIOND_TLS_KEY", "", "The absolute paths of that listener's PEM files"},
		{"ACTIOND_WORKER_INSECURE", "", "`1` lets workers on other machines connect without TLS"},
		{"ACTIOND_SHARDING", "`auto`", "Whether test suites are [sharded](../operations.md#sharding): " +
			"`auto`, `always` or `off`"},
		{"DATA_DIR", "", "Stands in for an unset `ACTIOND_HOME`, but only when `GH_OC_AUTO` is set"},
	}},
	{"Workers", "These are read by [`actiond worker`](../operations.md#workers).", []variable{
		{"ACTIOND_SERVER", "", "The service's URL, unless `--server` gives it"},
		{"ACTIOND_WORKER_TOKEN", "`ACTIOND_TOKEN`", "What `actiond token --worker` prints on the service's machine"},
	}},
	{"GitHub", "[GitHub Actions](github-actions.md#repository-and-credentials) says which credentials win.", []variable{
		{"GH_REPO", "a git remote", "The repository, as `[HOST/]OWNER/NAME`. " +
			"When `GH_OC_AUTO` is set, the service also heals it"},
		{"GH_HOST", "`github.com`", "The GitHub host"},
		{"GH_API_BASE", "", "The API's URL. It must be `https`, except on loopback"},
		{"GH_TOKEN GITHUB_TOKEN", "the login that `gh` stores", "A token"},
		{"GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN", "", "A token for GitHub Enterprise Server"},
		{"GH_APP_ID", "", "A GitHub App to use in place of a token"},
		{"GH_APP_PRIVATE_KEY_FILE GH_APP_PRIVATE_KEY", "", "The App's private key, as a path or as text"},
		{"HTTPS_PROXY NO_PROXY", "", "The proxy for requests to GitHub"},
	}},
}

var variablesSet = []variable{
	{names: "CI", meaning: "`true`"},
	{names: "ACTIOND_HOME", meaning: "The state folder"},
	{names: "ACTIOND_JOB_ID", meaning: "The job's id. It lets a check call `actiond` without waiting for its own slot"},
	{names: "ACTIOND_PROGRAM", meaning: "The path of the actiond binary. Set only if the check mentions it"},
	{names: "ACTIOND_CACHE", meaning: "A folder of the check's own that lasts as long as the workspace. " +
		"Set only if the check mentions it"},
	{names: "ACTIOND_RESULTS", meaning: "The same, for a tool's cached results. " +
		"It is replaced whenever [those are in doubt](built-in-checks.md#the-tools-own-caches)"},
	{names: "GODEBUG GOFLAGS GOENV", meaning: "Extended to switch off Go's test cache"},
	{names: "GRADLE_OPTS MAVEN_OPTS", meaning: "Extended to switch off the build caches of Gradle and Maven"},
	{names: "TURBO_FORCE NX_SKIP_NX_CACHE WIREIT_CACHE", meaning: "Set to switch off the caches of Turborepo, " +
		"Nx and Wireit. A check's `env` can override them"},
	{names: "PATH", meaning: "In a tree with a `go.mod` or `Cargo.toml`, " +
		"starts with a [wrapper](caching.md#go) for `go` or `cargo`"},
	{names: "PYTHONPATH", meaning: "In a tree with `.py` files, " +
		"starts with a folder that [redirects editable installs](checks.md#environment)"},
	{names: "NODE_OPTIONS", meaning: "In a tree with a `package.json`, " +
		"preloads the script that [collects test results](test-results.md#where-they-come-from)"},
}
