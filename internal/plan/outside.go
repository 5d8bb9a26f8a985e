package plan

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/builtin"
	"actiond/internal/check"
	"actiond/internal/disk"
	"actiond/internal/environ"
	"actiond/internal/git"
	"actiond/internal/memo"
	"actiond/internal/plugin"
)

// reference is a path outside the tree that a command may read.
type reference struct {
	path     string // absolute, or starting with ~ or a variable
	from     string // the link or manifest that names it, if any
	onlyFile bool   // a script names it, and may name a folder such as /usr for any reason
}

// treeReferences returns what the tree's links and manifests bring in by an absolute path.
func (p *Planner) treeReferences(ctx context.Context, tree *git.Tree, links map[string]string) (references []reference, err error) {
	for _, file := range tree.Files {
		if target := links[file.Path]; path.IsAbs(target) {
			references = append(references, reference{path: target, from: file.Path})
		}
		if !namesDependencies(file.Path) {
			continue
		}
		paths, err := p.manifests.Load(file.ID, func() ([]string, error) { return absolutePathsIn(ctx, tree, file.Path) })
		if err != nil {
			return nil, err
		}
		for _, name := range paths {
			references = append(references, reference{path: name, from: file.Path})
		}
	}
	return references, nil
}

// namesDependencies reports whether a file can take a dependency from a local path.
func namesDependencies(file string) bool {
	dir, name := path.Split(file)
	switch name {
	case "go.mod", "go.work", "package.json", "tsconfig.json", "pnpm-workspace.yaml", "Cargo.toml", "pyproject.toml", "Pipfile",
		"pom.xml", "settings.gradle", "settings.gradle.kts", "Gemfile", "composer.json":
	default:
		if !strings.HasPrefix(name, "requirements") || path.Ext(name) != ".txt" {
			return false
		}
	}
	return builtin.MayBeProject(strings.TrimSuffix(dir, "/"))
}

func absolutePathsIn(ctx context.Context, tree *git.Tree, manifest string) (paths []string, err error) {
	content, err := tree.Read(ctx, manifest, maxScriptSize)
	if errors.Is(err, git.ErrTooLarge) || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, word := range pathWords(string(content)) {
		word = strings.TrimRight(strings.TrimPrefix(word, "file://"), "/*")
		for _, scheme := range []string{"file:", "link:", "portal:"} {
			word = strings.TrimPrefix(word, scheme)
		}
		// Outside Go's files, a path such as /bin or /tmp is a pattern that starts at the project.
		isDeep := strings.Count(word, "/") > 1 || strings.HasPrefix(path.Base(manifest), "go.")
		if (path.IsAbs(word) && isDeep || strings.HasPrefix(word, "~/")) && !strings.HasPrefix(word, "//") {
			paths = append(paths, word)
		}
	}
	return paths, err
}

// pathWords returns the words of a text that could be paths to read: quoted texts as a whole too,
// and nothing that output is redirected to.
func pathWords(text string) (words []string) {
	const separators = " \t\r\n\"'`;|&<>()=,"
	for start := 0; start < len(text); {
		length := strings.IndexAny(text[start:], separators)
		if length < 0 {
			length = len(text) - start
		}
		before := strings.TrimRight(text[max(0, start-8):start], " \"'")
		isOutput := strings.HasSuffix(before, ">") && !strings.HasSuffix(before, "=>") && !strings.HasPrefix(text[start+length:], "</")
		if length > 0 && !isOutput {
			words = append(words, text[start:start+length])
			if quoted := quotedAt(text, start); len(quoted) > length {
				words = append(words, quoted)
			}
		}
		start += length + 1
	}
	return words
}

// quotedAt returns the quoted text that starts at an offset, if one does.
func quotedAt(text string, start int) string {
	const longestPath = 1024
	if start == 0 || !strings.ContainsRune(`"'`, rune(text[start-1])) {
		return ""
	}
	quoted, _, closed := strings.Cut(text[start:min(len(text), start+longestPath)], text[start-1:start])
	if !closed {
		return ""
	}
	return quoted
}

// mayBeOutside reports whether a word of a command can name a path that is not in the tree.
func mayBeOutside(word string) bool {
	return strings.Trim(word, "/") != "" && !strings.HasPrefix(word, "//") &&
		(path.IsAbs(word) || strings.HasPrefix(word, "~/") || strings.HasPrefix(word, "$") && strings.Contains(word, "/"))
}

// outsideOf digests how the files outside the tree that a command may read are now.
// If there are too many to look at, it never says the same for two requests.
func (k *keyer) outsideOf(reach reach, command check.Command) string {
	var states []string
	for _, ref := range reach.outside {
		name, err := filepath.EvalSymlinks(expand(ref.path, k.surroundingOf(command).env))
		if err != nil || !filepath.IsAbs(name) || ref.onlyFile && disk.StampOf(name).IsDir() {
			continue
		}
		if k.surveys[name] == "" {
			stamps, _ := disk.Survey(name)
			if k.surveys[name] = memo.Key(stamps); stamps == nil {
				k.surveys[name], k.unseen = rand.Text(), append(k.unseen, name)
			}
		}
		states = append(states, k.surveys[name])
	}
	if len(states) == 0 {
		return ""
	}
	return memo.Key(states)
}

// expand fills in ~ and variables. It returns "" if one of them is not set.
func expand(word string, env environ.Env) string {
	if rest, found := strings.CutPrefix(word, "~/"); found {
		word = "$HOME/" + rest
	}
	known := true
	word = os.Expand(word, func(name string) string {
		known = known && env[name] != ""
		return env[name]
	})
	if !known || !filepath.IsAbs(word) {
		return ""
	}
	return word
}

// Source returns the snapshot without the links that lead out of the tree from a place that is retained
// between runs, such as a node_modules that is shared between worktrees. Such a link is not source.
func (p *Planner) Source(ctx context.Context, repo *git.Repo, snapshot git.Snapshot, installed plugin.Set) (git.Snapshot, error) {
	facts, err := p.facts(ctx, repo, snapshot.Files(), installed)
	if err != nil {
		return snapshot, err
	}
	var dropped []string
	for link := range facts.links {
		if facts.suite.Reserves(link) || slices.ContainsFunc(facts.suite.Setups, func(s check.Setup) bool { return slices.Contains(s.Outputs, link) }) {
			dropped = append(dropped, link)
		}
	}
	return repo.Without(ctx, snapshot, dropped)
}
