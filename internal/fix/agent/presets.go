package agent

import (
	"slices"
	"strings"

	"actiond/internal/sys/environ"
)

// preset is how one agent is run. None of them asks for permission or brings
// its own sandbox: nobody is there to answer, and it runs inside ours.
type preset struct {
	install   string
	arguments func(workspace string) []string
	fixed     environ.Env

	// What comes along of the user's: only what leads to their model.
	variables []string // globs
	envFiles  []string // the agent would load them whole
	settings  []settingsFile
	logins    []settingsFile // refreshed tokens are taken back from these

	ownPrefix string   // of the variables that steer it, which a check's pass_env cannot bring along
	folders   []string // below the home folder; it gets empty ones
	private   []string // further files of the user's that hold settings or tokens

	unwanted []string // paths in the workspace
	notes    []string // see Agent.Notes
	// blank is made empty there, inside an unwanted folder, to end a search that would go on upwards.
	blank string
}

const openCode = "opencode"

func presets() map[string]preset {
	return map[string]preset{
		openCode: openCodePreset(), "claude": claudePreset(), "codex": codexPreset(), "gemini": geminiPreset(),
	}
}

func words(text string) []string { return strings.Fields(text) }

// anyAgent serves a user's own command, which often starts one of the others.
func anyAgent() (all preset) {
	for _, name := range Names() {
		p := presets()[name]
		all.variables = slices.Concat(all.variables, p.variables)
		all.envFiles = slices.Concat(all.envFiles, p.envFiles)
		all.settings = slices.Concat(all.settings, p.settings)
		all.logins = slices.Concat(all.logins, p.logins)
		all.folders = slices.Concat(all.folders, p.folders)
		all.private = slices.Concat(all.private, p.private)
	}
	return all
}
