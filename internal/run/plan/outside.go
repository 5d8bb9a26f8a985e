package plan

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/ecosystem"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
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
	return detect.MatchesAny(ecosystem.Known().Files.LocalPaths, name) &&
		ecosystem.Builtins().MayBeProject(strings.TrimSuffix(dir, "/"))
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
		// In most manifests, a path such as /bin or /tmp is a pattern that starts at the project.
		isDeep := strings.Count(word, "/") > 1 || slices.Contains(ecosystem.Known().Files.ExactPaths, path.Base(manifest))
		if (path.IsAbs(word) && isDeep || strings.HasPrefix(word, "~/")) && !strings.HasPrefix(word, "//") {
			paths = append(paths, word)
		}
	}
	return paths, err
}

// pathWords returns the words of a text that could be paths to read: quoted texts as a whole too,
// and none that is said to be written.
func pathWords(text string) (words []string) {
	const separators = " \t\r\n\"'`;|&<>()=,"
	for start := 0; start < len(text); {
		length := strings.IndexAny(text[start:], separators)
		if length < 0 {
			length = len(text) - start
		}
		before := strings.TrimRight(text[max(0, start-24):start], " \"'")
		isOutput := strings.HasSuffix(before, ">") && !strings.HasSuffix(before, "=>") &&
			!strings.HasPrefix(text[start+length:], "</")
		if length > 0 && !isOutput && !announcesOutput(before) {
			words = append(words, text[start:start+length])
			if quoted := quotedAt(text, start); len(quoted) > length {
				words = append(words, quoted)
			}
		}
		start += length + 1
	}
	return words
}

// announcesOutput reports whether a text ends in a word after which a tool is told where to write.
func announcesOutput(text string) bool {
	text = " " + strings.ToLower(text)
	endsIn := func(ending string) bool { return strings.HasSuffix(strings.TrimRight(text, " ="), ending) }
	endings := []string{" tee", "|tee", " tee -a", "cache_dir", "cache-dir", "-coverprofile"}
	return strings.HasSuffix(text, "cache=") || slices.ContainsFunc(endings, endsIn) && !endsIn("no-cache-dir")
}

// holdsToolFolder reports whether a variable's name says that it leads to a tool's install, cache or scratch space.
func holdsToolFolder(name string) bool {
	endings := []string{"HOME", "ROOT", "GOPATH", "GOBIN", "TMPDIR", "TARGET_DIR"}
	return name == "PATH" || strings.Contains(strings.ToUpper(name), "CACHE") ||
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

var variableBeforeSlash = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[({]?(\w+)[)}]?"?/`) })

// joinSubstitutions keeps the rest of a path with what stands for its start, so that it is not taken
// for an absolute one. "$A"/b and make's $(A)/b become ${A}/b, and $(a b)/c ends in a variable that is never set.
func joinSubstitutions(line string) string {
	if !strings.Contains(line, "$") {
		return line
	}
	line = variableBeforeSlash().ReplaceAllString(line, "$${$1}/")
	return strings.ReplaceAll(strings.ReplaceAll(line, `)"/`, ")/"), ")/", ")$?/")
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
	// These lead to the files of whichever process looks.
	isStream := strings.HasPrefix(word, "/dev/std") || strings.HasPrefix(word, "/dev/fd/") || strings.HasPrefix(word, "/proc/self/")
	return strings.Trim(word, "/") != "" && !strings.HasPrefix(word, "//") && !isStream &&
		(path.IsAbs(word) || strings.HasPrefix(word, "~/") || strings.HasPrefix(word, "$") && strings.Contains(word, "/"))
}

// outsideOf digests how the files outside the tree that a command may read are now.
// If there are too many to look at, it never says the same for two requests.
func (k *keyer) outsideOf(reach reach, command check.Command) string {
	var states []string
	for _, ref := range slices.Concat(reach.outside, searchedSources(reach.variables, k.caller)) {
		name, err := filepath.EvalSymlinks(expand(ref.path, k.surroundingOf(command).env))
		if err != nil || !filepath.IsAbs(name) || ref.onlyFile && disk.StampOf(name).IsDir() {
			continue
		}
		if k.surveys[name] == "" {
			stamps, _ := disk.StampAll(name, ecosystem.Known().Files.Verified)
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

// searchedSources returns the sources that the caller's own variables bring in.
func searchedSources(variables []string, caller environ.Env) (references []reference) {
	for _, variable := range variables {
		for _, name := range filepath.SplitList(caller[variable]) {
			if filepath.IsAbs(name) && !strings.HasPrefix(name, "/nix/store/") { // where nothing ever changes
				references = append(references, reference{path: name})
			}
		}
	}
	return references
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
func (p *Planner) Source(
	ctx context.Context, repo *git.Repo, snapshot git.Snapshot, installed plugin.Set, caller environ.Env,
) (git.Snapshot, error) {
	facts, err := p.facts(ctx, repo, snapshot.Files(), installed, caller)
	if err != nil {
		return snapshot, err
	}
	var dropped []string
	for link := range facts.links {
		installsThere := func(setup check.Setup) bool { return slices.Contains(setup.Outputs, link) }
		if facts.suite.Reserves(link) || slices.ContainsFunc(facts.suite.Setups, installsThere) {
			dropped = append(dropped, link)
		}
	}
	return repo.Without(ctx, snapshot, dropped)
}
