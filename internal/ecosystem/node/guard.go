package node

import (
	"encoding/json"
	"maps"
	"path"
	"strings"

	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/spec"
)

func guard() spec.Guard {
	return spec.Guard{
		Settings: []string{
			`[\w.-]*\.(config|setup)\.\w+|karma\.conf\.\w+`,
			`\.(eslint|mocha|prettier|babel|npm|yarn|nyc|c8)(rc|ignore)(\.\w+)?`,
			`[jt]sconfig[\w.-]*\.json|biome\.jsonc?|turbo\.json|nx\.json|pnpm-workspace\.yaml`,
		},
		Narrows: []string{`--(passWithNoTests|test-(name|skip)-pattern)|\btestPathIgnorePatterns\b`},
		Skips: []string{
			`\b(it|test|describe|suite|context)\.(skip\w*|todo|only|failing|fails|fixme)\b`,
			`^(xit|xtest|xdescribe|fit|fdescribe)\(""|^(it|test|describe)\(.*\b(skip|todo|only)\s*:`,
		},
		Launchers: []string{"node", "tsx", "npx"}, Hides: []func(string) []string{hiddenBy},
		Manifests: map[string]spec.Manifest{
			"package.json": {Checking: settingsOf, Scripts: scriptsOf, Swaps: `"(file|link|portal):`},
		},
	}
}

func hiddenBy(name string) []string {
	if !detect.EndsIn(".js", ".ts")(name) {
		return nil
	}
	stem := strings.TrimSuffix(name, path.Ext(name))
	return []string{stem + ".ts", stem + ".tsx", stem + ".js", stem + "/index.js", stem + "/index.ts"}
}

// settingsOf returns what in a package.json can configure a tool. Of a broken one, that is all.
func settingsOf(text string) string {
	var settings map[string]any
	if json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &settings) != nil {
		return text
	}
	maps.DeleteFunc(settings, func(key string, _ any) bool {
		return strings.HasSuffix(strings.ToLower(key), "dependencies") ||
			detect.IsAmong(key, "name version description license type main module types exports files engines")
	})
	canonical, _ := json.Marshal(settings) // it has just been JSON
	return string(canonical)
}

// scriptsOf passes over what is no script, as npm does. A broken file has none.
func scriptsOf(text string) map[string]string {
	var manifest struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &manifest)
	return manifest.Scripts
}
