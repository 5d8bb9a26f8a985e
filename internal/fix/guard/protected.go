package guard

var (
	definesChecks = pattern(`(?i)(^|/)(\.actiond\.ya?ml|\.gitattributes|\.gitmodules|\.lfsconfig)$|^\.github/(workflows|actions)(/|$)|^\.github$` +
		`|^(\.gitlab-ci\.yml|\.travis\.yml|Jenkinsfile|azure-pipelines\.yml|\.pre-commit-config\.yaml|\.?lefthook\.ya?ml)$|^\.(circleci|buildkite|husky|githooks)/`)
	// These run, or steer an agent, on the machine of whoever takes the patch.
	steersTools = pattern(`(?i)(^|/)(\.gitignore|\.envrc|\.env(\.\w+)?|CODEOWNERS|(AGENTS|CLAUDE|GEMINI)\.md|\.mcp\.json|opencode\.jsonc?)$` +
		`|(^|/)\.(github|vscode|idea|devcontainer|claude|codex|gemini|opencode|cursor)/`)
	otherPeoples = pattern(`(^|/)(node_modules|vendor|site-packages)/`)
)

// checkProtected keeps a patch away from the files that say what is checked.
func (in *inspection) checkProtected() {
	for _, c := range in.Changes {
		switch {
		case definesChecks().MatchString(c.Path):
			in.object(Reject, c.Path, 0, "a fix may not change workflows, hooks, or the configuration of actiond or git")
		case steersTools().MatchString(c.Path):
			in.object(Review, c.Path, 0, "it changes the settings of other tools")
		case otherPeoples().MatchString(c.Path):
			in.object(Review, c.Path, 0, "it changes a dependency's code")
		}
	}
}
