package cycle

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

const (
	maxFileMB     = 50
	shownProblems = 10
)

// inspect refuses what should never be committed unseen. It only reads.
func (r repository) inspect(ctx context.Context, s state, message string) error {
	var problems []string
	if r.has("rebase-merge") || r.has("rebase-apply") {
		problems = append(problems, "a rebase or `git am` is in progress; continue or abort it")
	}
	if r.has("index.lock") {
		problems = append(problems, "another git command is at work here; wait for it, or remove its index.lock if it has died")
	}
	if kind, _, found := redact.Find([]byte(message)); found {
		problems = append(problems, "the commit message holds a secret ("+kind+"); leave it out")
	}
	for _, c := range s.changes {
		problem, err := r.problemWith(ctx, s, c)
		if err != nil {
			return err
		}
		if problem != "" && len(problems) == shownProblems {
			problems = append(problems, "and more")
			break
		} else if problem != "" {
			problems = append(problems, fmt.Sprintf("%q %s", c.Path, problem))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return fault.New(fault.Conflict, "refused to commit, and changed nothing:\n- %s", strings.Join(problems, "\n- "))
}

func (r repository) problemWith(ctx context.Context, s state, c git.Change) (string, error) {
	const leaveOut = "add it to .gitignore, and `git rm --cached` it if it is staged or tracked"
	file := filepath.Join(r.Root, c.Path)
	switch stamp := disk.LinkStampOf(file); {
	case c.Unmerged:
		return "has an unresolved merge conflict; resolve it and `git add` it", nil
	case strings.HasSuffix(c.Path, "/"):
		return "is another git repository, whose files no commit would hold; add it to .gitignore, or make it a submodule", nil
	case c.Staged && c.Indexed.Mode == 0 || !stamp.IsRegular(): // one that would come back is listed again, as untracked
		return "", nil
	case isEnvFile(c.Path):
		return "is a .env file; " + leaveOut, nil
	case stamp.Size > maxFileMB*1e6:
		return fmt.Sprintf("is over %d MB; %s", maxFileMB, leaveOut), nil
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	if text, err := usertext.Decode(content); err == nil {
		content = text
	}
	secret, err := r.newSecret(ctx, s, c, content)
	if secret.kind == "" || err != nil {
		return "", err
	}
	return fmt.Sprintf("holds a secret (%s) on line %d; remove it, ignore the file, or commit with git if it is made up",
		secret.kind, secret.line), nil
}

// newSecret returns the first secret in a changed file that the last commit does not hold.
func (r repository) newSecret(ctx context.Context, s state, c git.Change, content []byte) (credential, error) {
	kind := kindOf(c.Path, content)
	if _, _, found := redact.Find(content); !found && len(credentials(kind, content)) == 0 {
		return credential{}, nil
	}
	committed, err := r.formerContent(ctx, s, c)
	if err != nil {
		return credential{}, err
	}
	fresh := added(content, committed)
	if shape, line, found := redact.Find(fresh); found {
		return credential{kind: shape, line: line}, nil
	}
	isTrackedFixture := c.Committed != "" && isSample(c.Path)
	if isTrackedFixture || r.encrypts(ctx, c.Path) {
		return credential{}, nil
	}
	for _, found := range credentials(kind, fresh) {
		if !r.headHolds(ctx, found.value) {
			return found, nil
		}
	}
	return credential{}, nil
}

// formerContent is what the last commit has of a file. A new one may be any deleted file under another name.
func (r repository) formerContent(ctx context.Context, s state, c git.Change) ([]byte, error) {
	var blobs []string
	for _, other := range s.changes {
		mayHaveMoved := c.Committed == "" && other.Committed != "" &&
			!disk.LinkStampOf(filepath.Join(r.Root, other.Path)).Exists()
		if other.Path == c.Path && other.Committed != "" || mayHaveMoved {
			blobs = append(blobs, other.Committed)
		}
	}
	listing, err := r.git.Feed(ctx, strings.Join(blobs, "\n"), "cat-file", "--batch")
	return []byte(listing), err
}

// headHolds reports whether any file of the last commit has the value. A short one could stand there by chance.
func (r repository) headHolds(ctx context.Context, value string) bool {
	if !isRandom(value, shortestPassword) {
		return false
	}
	_, err := r.git.Feed(ctx, value, "grep", "--quiet", "--fixed-strings", "-f", "-", "HEAD", "--")
	return err == nil
}

// encrypts reports whether git-crypt or transcrypt is set up to take the file on its way into a commit.
func (r repository) encrypts(ctx context.Context, name string) bool {
	filters, err := git.Filters(ctx, r.git, []string{name})
	if err != nil || !strings.Contains(filters[name], "crypt") {
		return false
	}
	command, _ := r.git.Line(ctx, "config", "--get", "filter."+filters[name]+".clean")
	return command != ""
}

// isEnvFile knows .env, .env.local and prod.env from their templates.
func isEnvFile(name string) bool {
	name = strings.ToLower(path.Base(name))
	if !strings.HasSuffix(name, ".env") && !strings.HasPrefix(name, ".env.") && !strings.HasPrefix(name, ".env-") && !strings.HasPrefix(name, ".env_") {
		return false
	}
	return !isTemplate(name)
}

func isTemplate(name string) bool {
	templates := []string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema"}
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(".-_", r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(templates, word) })
}

// added blanks what the last commit holds already, so that a fixture with a
// made-up token can be edited. Line numbers stay.
func added(content, committed []byte) (fresh []byte) {
	known := map[string]bool{}
	for _, passage := range passages(committed) {
		known[identity(passage)] = true
	}
	for _, passage := range passages(content) {
		if known[identity(passage)] {
			passage = bytes.Repeat([]byte("\n"), bytes.Count(passage, []byte("\n")))
		}
		fresh = append(fresh, passage...)
	}
	return fresh
}

func identity(passage []byte) string { return string(bytes.Join(bytes.Fields(passage), []byte(" "))) }

// passages splits text into lines, but keeps a PEM block whole: all keys start alike.
func passages(text []byte) (list [][]byte) {
	start, end, inBlock := 0, 0, false
	for line := range bytes.Lines(text) {
		end += len(line)
		inBlock = (inBlock || bytes.Contains(line, []byte("-----BEGIN "))) && !bytes.Contains(line, []byte("-----END "))
		if !inBlock || end == len(text) {
			list, start = append(list, text[start:end]), end
		}
	}
	return list
}
