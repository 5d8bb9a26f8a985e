package explain

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/joblog"
)

// excuseAbsent withholds judgement on a failed job whose command or output names something that the snapshot left out.
// That is a guess, and so it never gives a pass.
func (x *Explainer) excuseAbsent(ctx context.Context, end Ending, command check.Command) verdict.Result {
	result := end.Result
	if result.Outcome != verdict.Failed || end.Run.View.Absent == 0 {
		return result
	}
	repo, err := x.host.Library.Open(end.Run.Location, x.host.Env(nil))
	if err != nil {
		return result
	}
	defer repo.Close()
	absent, _ := repo.LeftOut(ctx, end.Run.Snapshot()) // without them the failure stands
	text := io.Reader(strings.NewReader(command.Run + "\n"))
	if log, err := joblog.Open(x.host.Home.Job(end.JobID)); err == nil {
		defer log.Close()
		text = io.MultiReader(text, log)
	}
	if name := firstNamed(text, absent); name != "" {
		result.Outcome = verdict.Error
		result.Reason = fmt.Sprintf("it failed and names %s, which is outside the sparse checkout; "+
			"`git sparse-checkout add %s` fetches it", name, path.Dir(name))
	}
	return result
}

// firstNamed returns the first of the files and folders (with a final slash) that text names. A bare word
// counts only on a line that says that something is missing: "docs" and "test" are everywhere.
func firstNamed(text io.Reader, absent []string) string {
	complaints := []string{"no such", "not found", "cannot", "can't", "could not", "does not exist", "no module", "unable"}
	separates := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-@+", r)
	}
	byName := map[string]string{}
	for _, name := range absent {
		byName[strings.TrimSuffix(name, "/")] = name
	}
	for lines := bufio.NewReader(text); ; {
		line, err := lines.ReadString('\n')
		lower := strings.ToLower(line)
		complains := slices.ContainsFunc(complaints, func(phrase string) bool { return strings.Contains(lower, phrase) })
		for word := range strings.FieldsFuncSeq(line, separates) {
			if !complains && !strings.Contains(word, "/") {
				continue
			}
			if name := namedIn(strings.TrimRight(word, "."), byName, complains); name != "" {
				return name
			}
		}
		if err != nil {
			return ""
		}
	}
}

// namedIn matches the start of a relative path or, if anywhere is set, any run of its parts.
func namedIn(word string, byName map[string]string, anywhere bool) string {
	const maxDepth = 32 // a longer word is data
	parts := strings.SplitN(path.Clean(word), "/", maxDepth)
	for first, part := range parts {
		for end := first + 1; end <= len(parts); end++ {
			if name, found := byName[strings.Join(parts[first:end], "/")]; found {
				return name
			}
		}
		if !anywhere && part != ".." {
			break
		}
	}
	return ""
}
