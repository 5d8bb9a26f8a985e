package agent

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/logs/match"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// cloud is a provider whose login serves for much more than a model. It comes along only if the agent is set to use it.
type cloud struct {
	variables []string
	keys      []string // variables with which the files are not needed
	files     []string // see [environ.Env.Place]
}

var (
	amazon = cloud{
		variables: words("AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_PROFILE AWS_DEFAULT_REGION " +
			"AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_ROLE_ARN AWS_WEB_IDENTITY_TOKEN_FILE"),
		keys:  words("AWS_ACCESS_KEY_ID AWS_BEARER_TOKEN_BEDROCK"),
		files: words("$AWS_CONFIG_FILE|~/.aws/config $AWS_SHARED_CREDENTIALS_FILE|~/.aws/credentials ~/.aws/sso/cache"),
	}
	google = cloud{
		variables: words("GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_PROJECT GCLOUD_PROJECT GOOGLE_VERTEX_* VERTEX_LOCATION"),
		keys:      words("GOOGLE_API_KEY"),
		files:     words("$GOOGLE_APPLICATION_CREDENTIALS|~/.config/gcloud/application_default_credentials.json"),
	}
)

// use lets a cloud's login through. set has the variables that the agent's own settings add to the caller's.
func (a *Agent) use(c cloud, set environ.Env) {
	env := a.caller.With(set)
	if a.named = append(a.named, c.variables...); len(env.Select(c.keys...)) > 0 {
		return
	}
	for _, file := range c.files {
		if path := env.Place(file); disk.StampOf(path).Exists() && !slices.Contains(a.cloudLogins, path) {
			a.cloudLogins = append(a.cloudLogins, path)
		}
	}
}

// CloudLogins lists the user's files by which the agent signs in to Bedrock or Vertex.
func (a Agent) CloudLogins() []string { return a.cloudLogins }

// Needs lists the agent's installation, and what its command, settings and variables name, such as a script that prints its key.
// A path may start with ~ or a variable.
func (a Agent) Needs() (paths []string) {
	const path = `(?:~|\$\{?HOME\}?)?/[^\s:;'"|&<>(),={}\\]+`
	texts := slices.Collect(maps.Values(a.variables))
	for _, content := range a.files {
		texts = append(texts, strings.ReplaceAll(string(content), "'", "")) // which may quote the home folder alone
	}
	for _, found := range match.AllGroups(path, strings.Join(texts, " ")) {
		if disk.StampOf(a.caller.Place(strings.NewReplacer("{", "", "}", "").Replace(found[0]))).IsRegular() {
			paths = append(paths, found[0])
		}
	}
	for _, found := range match.AllGroups(path, a.command) {
		paths = append(paths, found[0], filepath.Dir(found[0])) // a script needs its neighbours
	}
	return append(paths, a.Program, a.Installation())
}

// Notes lists the files of a repository that are written for this agent, and that it does not load in a fix.
func (a Agent) Notes() []string { return a.preset.notes }
