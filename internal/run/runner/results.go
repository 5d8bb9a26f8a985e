package runner

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// Many tools remember results under keys that miss some of what a test reads. A built-in that has
// made such a memory sound keeps it in the folder of check.ResultsVariable. All others go without.

// resultsDir returns that folder, and deletes those of earlier generations.
func (t Task) resultsDir() string {
	const prefix = "results-"
	if t.Generation == "" {
		return filepath.Join(t.supportDir(), prefix+rand.Text())
	}
	entries, _ := os.ReadDir(t.cacheDir()) // it need not exist
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && entry.Name() != prefix+t.Generation {
			_ = disk.RemoveAll(filepath.Join(t.cacheDir(), entry.Name())) // what stays is never read
		}
	}
	return filepath.Join(t.cacheDir(), prefix+t.Generation)
}

// distrustCaches sets the variables that keep tools from answering with a remembered result.
func (t Task) distrustCaches(env environ.Env) error {
	for name, value := range map[string]string{"TURBO_FORCE": "true", "NX_SKIP_NX_CACHE": "true", "WIREIT_CACHE": "none"} {
		env[name] = cmp.Or(t.Command.Env[name], value)
	}
	env.Append("GRADLE_OPTS", " ", "-Dorg.gradle.caching=false")
	env.Append("MAVEN_OPTS", " ", "-Dmaven.build.cache.enabled=false")
	if t.Command.Mentions(check.ResultsVariable) {
		return nil
	}
	// Every Go test's key covers GODEBUG, and the runtime ignores a setting that it does not know.
	env.Append("GODEBUG", ",", environ.GoSalt+rand.Text())
	if !t.Command.GuardGo {
		return nil
	}
	return t.distrustGoAgain(env)
}

// distrustGoAgain is for a script that sets GODEBUG itself. The flag goes into a copy of Go's
// settings, as a Makefile would pass the variable GOFLAGS on to commands that refuse it.
func (t Task) distrustGoAgain(env environ.Env) error {
	const flag = "-count=1"
	if env["GOFLAGS"] != "" {
		env.Append("GOFLAGS", " ", flag)
		return nil
	}
	folder := cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(env["HOME"], ".config"))
	if runtime.GOOS == "darwin" {
		folder = filepath.Join(env["HOME"], "Library", "Application Support")
	}
	content, _ := os.ReadFile(cmp.Or(env["GOENV"], filepath.Join(folder, "go", "env"))) // most users have none
	settings := environ.Parse(strings.Split(string(content), "\n"))
	settings.Append("GOFLAGS", " ", flag)
	copied := "go-" + memo.Key(settings)[:12] + ".env"
	env["GOENV"] = filepath.Join(t.supportDir(), copied)
	return t.lend(copied, []byte(strings.Join(settings.List(), "\n")+"\n"))
}

// cachedResults watches a command's output for a result that Go has reused all the
// same, as it does for a script that clears its environment.
type cachedResults struct {
	line []byte // the start of the current one
	seen bool
}

func (c *cachedResults) Write(p []byte) (int, error) {
	const longest = 1024
	for part := range bytes.Lines(p) {
		c.line = append(c.line, part[:min(len(part), longest-len(c.line))]...)
		if part[len(part)-1] == '\n' {
			c.seen, c.line = c.seen || isCachedResult(c.line), c.line[:0]
		}
	}
	return len(p), nil
}

func isCachedResult(line []byte) bool {
	if rest, isText := bytes.CutPrefix(line, []byte("ok  \t")); isText {
		return bytes.Contains(rest, []byte("\t(cached)"))
	}
	return bytes.HasPrefix(line, []byte(`{"Time"`)) && bytes.Contains(line, []byte(`"Output":"ok  \t`)) &&
		bytes.Contains(line, []byte(`\t(cached)`)) && !bytes.Contains(line, []byte(`"Test":`))
}
