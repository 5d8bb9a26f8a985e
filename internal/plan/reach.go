package plan

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"actiond/internal/check"
	"actiond/internal/git"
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
}

func reachOf(ctx context.Context, tree *git.Tree, command check.Command) (reach, error) {
	scan := scanner{tree: tree, dir: command.Dir, words: map[string]bool{}, scripts: map[string]bool{}}
	for _, tool := range command.Tools {
		scan.words[tool.Name] = true
	}
	if err := scan.read(ctx, command.Run); err != nil {
		return reach{}, err
	}
	result := reach{inputs: tree.ID, words: slices.Sorted(maps.Keys(scan.words))}
	result.usesGit = slices.ContainsFunc(result.words, readsHistory)
	if len(command.Inputs) > 0 {
		result.inputs, result.unmatched = digestInputs(tree, command, scan.scripts)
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
	dir     string
	words   map[string]bool
	scripts map[string]bool
}

func (s *scanner) read(ctx context.Context, text string) error {
	inWord := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-+./~${}", r)
	}
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "#") && !strings.HasPrefix(trimmed, "#!") {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !inWord(r) }) {
			s.words[strings.Clone(word)] = true
			if err := s.follow(ctx, word); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scanner) follow(ctx context.Context, word string) error {
	names := []string{word}
	switch word {
	case "make":
		names = []string{"GNUmakefile", "Makefile", "makefile"}
	case "npm", "pnpm", "yarn", "bun":
		names = []string{"package.json"}
	}
	for _, name := range names {
		file, ok := s.tree.Find(path.Join(s.dir, name))
		isScript := name != word || file.Mode != git.ModeFile || slices.Contains([]string{".sh", ".bash", ".mk"}, path.Ext(name))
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
		if err := s.read(ctx, commandsOf(name, content)); err != nil {
			return err
		}
	}
	return nil
}

// commandsOf leaves out the rest of a package.json, which nearly always says "git".
func commandsOf(name string, content []byte) string {
	var manifest struct{ Scripts map[string]string }
	if name != "package.json" || json.Unmarshal(content, &manifest) != nil {
		return string(content)
	}
	return strings.Join(slices.Sorted(maps.Values(manifest.Scripts)), "\n")
}

// digestInputs errs toward covering more: that costs a run, and covering too
// little gives a false pass.
func digestInputs(tree *git.Tree, command check.Command, scripts map[string]bool) (digest string, unmatched bool) {
	var include, exclude []inputGlob
	for _, pattern := range command.Inputs {
		if rest, negated := strings.CutPrefix(pattern, "!"); negated {
			exclude = append(exclude, newInputGlob(rest))
			continue
		}
		include = append(include, newInputGlob(pattern))
		if command.Dir != "" {
			include = append(include, newInputGlob(path.Join(command.Dir, pattern)))
		}
		if strings.HasPrefix(pattern, "*") && !strings.Contains(pattern, "/") {
			include = append(include, newInputGlob("**/"+pattern)) // as in .gitignore
		}
	}
	hash, matched := sha256.New(), false
	for _, file := range tree.Files {
		matches := func(glob inputGlob) bool { return glob.matches(file.Path) }
		named := (len(include) == 0 || slices.ContainsFunc(include, matches)) && !slices.ContainsFunc(exclude, matches)
		if named && file.Mode == git.ModeSymlink {
			return tree.ID, false // its target may lie outside the inputs
		}
		if matched = matched || named; named || scripts[file.Path] || file.Mode == git.ModeSubmodule || affectsEveryCheck(file.Path) {
			hash.Write([]byte(file.Path + "\x00" + file.ID))
			hash.Write([]byte{byte(file.Mode >> 8), byte(file.Mode)})
		}
	}
	if !matched {
		return tree.ID, true
	}
	return hex.EncodeToString(hash.Sum(nil)), false
}

// inputGlob matches a file, or any folder above it.
type inputGlob struct{ prefix, pattern string }

func newInputGlob(pattern string) inputGlob {
	literal := strings.IndexAny(pattern, "*?[{")
	if literal < 0 {
		literal = len(pattern)
	}
	return inputGlob{prefix: strings.TrimSuffix(pattern[:literal], "/"), pattern: pattern}
}

func (g inputGlob) matches(name string) bool {
	if !strings.HasPrefix(name, g.prefix) {
		return false
	}
	literally := name == g.pattern || strings.HasPrefix(name, g.pattern+"/") // for folders such as app/[id]
	return literally || doublestar.MatchUnvalidated(g.pattern, name) || doublestar.MatchUnvalidated(g.pattern+"/**", name)
}

// affectsEveryCheck names the files that choose toolchains or how files are written.
func affectsEveryCheck(name string) bool {
	switch name[strings.LastIndexByte(name, '/')+1:] {
	case ".gitattributes", ".tool-versions", ".mise.toml", "mise.toml", ".python-version", ".node-version", ".nvmrc",
		".ruby-version", ".go-version", ".java-version", "rust-toolchain", "rust-toolchain.toml":
		return true
	}
	return false
}
