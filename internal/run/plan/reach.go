package plan

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem"
	"actiond/internal/logs/match"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

const (
	maxScriptSize = 256 << 10
	maxScripts    = 64
)

// reach is what a command depends on, as far as the tree tells.
type reach struct {
	inputs    string   // digest of the files
	unmatched bool     // its inputs name no file
	words     []string // of the command and the scripts it starts; some are programs
	usesGit   bool
	outside   []reference
	variables []string // of the caller, which list further sources
	beside    []string // see Check.Beside
}

// findReaches fills in the reach of every check and set-up.
func (p *Planner) findReaches(ctx context.Context, tree *git.Tree, facts *treeFacts) (err error) {
	if facts.links, err = tree.OutwardLinks(ctx); err != nil {
		return err
	}
	references, err := p.treeReferences(ctx, tree, facts.links)
	if err != nil {
		return err
	}
	digests := &digester{tree: tree}
	for _, c := range facts.suite.Checks {
		scan := scanner{tree: tree, digests: digests, links: facts.links, outside: slices.Clone(references), deep: true}
		reach, err := scan.reachOf(ctx, c.Command, inputsOf(c.Command))
		if err != nil {
			return err
		}
		reach.variables = ecosystem.SourceVariables(c.Absent)
		facts.checks[c.Name] = reach
	}
	for _, setup := range facts.suite.Setups {
		// An install need not run again for a link to a data set, nor for a file that some script of the package names.
		inputs := inputsOf(setup.Command)
		inputs.shallow = setup.OnlyTidies
		own := slices.DeleteFunc(slices.Clone(references), func(ref reference) bool {
			return setup.OnlyTidies || !inputs.cover(ref.from)
		})
		scan := scanner{tree: tree, digests: digests, links: facts.links, outside: own}
		if facts.setups[setup.Name], err = scan.reachOf(ctx, setup.Command, inputs); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) reachOf(ctx context.Context, command check.Command, inputs inputs) (reach, error) {
	s.dir, s.words, s.scripts, s.named = command.Dir, map[string]bool{}, map[string]bool{}, map[string]bool{}
	s.command = command.Run
	for _, tool := range command.Tools {
		s.words[tool.Name] = true
	}
	if err := s.read(ctx, command.Run, ""); err != nil {
		return reach{}, err
	}
	for _, name := range slices.Sorted(maps.Keys(command.Env)) {
		s.noteVariable(name, command.Env[name])
	}
	result := reach{inputs: s.tree.ID, words: slices.Sorted(maps.Keys(s.words)), outside: s.outside, beside: s.beside}
	result.usesGit = slices.ContainsFunc(result.words, readsHistory)
	if len(command.Inputs) > 0 {
		maps.Copy(s.named, s.scripts)
		digest := s.digests.digest(inputs, s.named)
		result.inputs, result.unmatched = digest.value, digest.unmatched
	}
	return result, nil
}

// readsHistory reports whether a word is git, a tool that judges commits, or a revision given to another.
func readsHistory(word string) bool {
	program := word[strings.LastIndexByte(word, '/')+1:]
	tools := []string{"git", "gitleaks", "gitlint", "commitlint", "trufflehog"}
	return slices.Contains(tools, program) || strings.HasPrefix(program, "git-") ||
		word == "HEAD" || strings.HasPrefix(word, "HEAD~") || strings.HasPrefix(word, "origin/")
}

// scanner follows a command into the scripts of the tree that it names.
type scanner struct {
	tree    *git.Tree
	digests *digester
	links   map[string]string
	deep    bool // what a Makefile or package.json names counts too
	unsure  bool // the text being read is one of those, or named by one, so most of it does not run
	dir     string
	command string
	words   map[string]bool
	scripts map[string]bool // that were read
	named   map[string]bool // all files of the tree that are named
	outside []reference
	beside  []string
}

// read takes in a command or, with its path, a script.
func (s *scanner) read(ctx context.Context, text, script string) error {
	inWord := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-+./~${}", r)
	}
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "#") && !strings.HasPrefix(trimmed, "#!") {
			continue
		}
		for _, word := range pathWords(joinSubstitutions(line)) {
			s.notePath(word, script)
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !inWord(r) }) {
			s.words[strings.Clone(word)] = true
			if err := s.follow(ctx, word, script); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteVariable records the files that a variable's value, or each entry of a list such as PYTHONPATH, can name.
func (s *scanner) noteVariable(name, value string) {
	for _, entry := range filepath.SplitList(value) {
		s.notePath(entry, name)
		if mayBeOutside(entry) && !holdsToolFolder(name) {
			s.outside = append(s.outside, reference{path: entry})
		}
	}
}

// notePath records the files that a word can name, in the tree and outside it.
func (s *scanner) notePath(word, script string) {
	if !s.deep && (path.Base(script) == "package.json" || strings.HasSuffix(strings.ToLower(script), "makefile")) {
		return
	}
	if ref := (reference{path: word, onlyFile: script != ""}); mayBeOutside(word) && !slices.Contains(s.outside, ref) {
		s.outside = append(s.outside, ref)
	}
	if strings.Contains(word, "../") && !s.unsure && len(s.beside) < maxScripts {
		s.beside = append(s.beside, word)
	}
	module := path.Join(s.dir, strings.ReplaceAll(word, ".", "/")) // as after python -m
	for _, name := range append(s.places(word, script), module+".py", module+"/__main__.py", path.Join(s.dir, word)+".js") {
		if s.tree.Has(name) {
			s.named[name] = true
		}
	}
	if dir := path.Join(s.dir, word); strings.HasPrefix(word, "./") && dir != path.Clean(s.dir) { // as after go run
		for _, file := range s.tree.Under(dir) {
			s.named[file.Path] = true
		}
	}
	for link := range s.links {
		if !s.unsure && disk.Within(path.Join(s.dir, word), link) && !slices.Contains(s.beside, link) {
			s.beside = append(s.beside, link)
		}
	}
}

// places returns the paths of the tree that a word can stand for. A variable or a slash
// at its start is taken for one of the folders that a script knows.
func (s *scanner) places(word, script string) []string {
	if _, rest, found := strings.Cut(word, "/"); found && (word[0] == '$' || word[0] == '/') {
		return []string{path.Join(s.dir, rest), path.Join(path.Dir(script), rest), path.Clean(rest)}
	}
	if script == "" {
		return []string{path.Join(s.dir, word)}
	}
	return []string{path.Join(s.dir, word), path.Join(path.Dir(script), word)}
}

func (s *scanner) follow(ctx context.Context, word, script string) error {
	names, byConvention := s.places(word, script), true
	switch word {
	case "make":
		names = []string{path.Join(s.dir, "GNUmakefile"), path.Join(s.dir, "Makefile"), path.Join(s.dir, "makefile")}
	case "npm", "pnpm", "yarn", "bun":
		names = []string{path.Join(s.dir, "package.json")}
	default:
		byConvention = false
	}
	defer func(before bool) { s.unsure = before }(s.unsure)
	s.unsure = s.unsure || byConvention
	for _, name := range names {
		file, ok := s.tree.Find(name)
		isScript := byConvention || file.Mode != git.ModeFile || slices.Contains([]string{".sh", ".bash", ".mk"}, path.Ext(name))
		if !ok || !isScript || s.scripts[file.Path] || len(s.scripts) >= maxScripts {
			continue
		}
		s.scripts[file.Path] = true
		content, err := s.tree.Read(ctx, file.Path, maxScriptSize)
		if errors.Is(err, git.ErrTooLarge) || errors.Is(err, fs.ErrNotExist) {
			continue // a committed binary, or a link out of the tree
		}
		if err != nil {
			return err
		}
		if err := s.read(ctx, s.commandsOf(name, content), name); err != nil {
			return err
		}
	}
	return nil
}

// commandsOf leaves out the rest of a package.json, which nearly always says "git".
func (s *scanner) commandsOf(name string, content []byte) string {
	var manifest struct{ Scripts map[string]string }
	if path.Base(name) != "package.json" || json.Unmarshal(content, &manifest) != nil {
		return string(content)
	}
	if !s.deep {
		manifest.Scripts = scriptsOfSetUp(s.command, manifest.Scripts)
	}
	return strings.Join(slices.Sorted(maps.Values(manifest.Scripts)), "\n")
}

// scriptsOfSetUp returns the scripts that a set-up may start. If the others counted,
// one of them that uses git would have the dependencies installed again after every edit.
func scriptsOfSetUp(command string, scripts map[string]string) map[string]string {
	const ofInstalls = "preinstall install postinstall prepublish preprepare prepare postprepare dependencies " +
		"pnpm:devPreinstall"
	started, text := map[string]string{}, command
	names := func(script string) bool {
		isInName := func(r rune) bool { return unicode.IsLetter(r) || r == '-' }
		for before, after, found := strings.Cut(text, script); found && script != ""; {
			if strings.TrimRightFunc(before, isInName) == before && strings.TrimLeftFunc(after, isInName) == after {
				return true
			}
			before, after, found = strings.Cut(after, script)
		}
		return false
	}
	for count := -1; count < len(started); {
		count = len(started)
		for name, script := range scripts {
			mayStart := slices.Contains(strings.Fields(ofInstalls), name) || names(name) ||
				names(strings.TrimPrefix(name, "pre")) || names(strings.TrimPrefix(name, "post"))
			if _, isKnown := started[name]; mayStart && !isKnown {
				started[name], text = script, text+"\n"+script
			}
		}
	}
	if namesByPattern := strings.Contains(text, "*") || match.Groups(`run +["']?/`, text) != nil; namesByPattern {
		return scripts
	}
	return started
}
