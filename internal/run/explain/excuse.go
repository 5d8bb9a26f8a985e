package explain

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/joblog"
)

// excuse says why a failure is no judgement of the code, or returns "".
func (x *Explainer) excuse(ctx context.Context, end Ending, command check.Command) string {
	if missed := x.missedOutside(end); missed != "" {
		return fmt.Sprintf("it needs %s, which lies outside the repository; "+
			"name it by an absolute path, or make it a submodule", missed)
	}
	if name := x.namedAbsent(ctx, end, command); name != "" {
		return fmt.Sprintf("it failed and names %s, which is outside the sparse checkout; "+
			"`git sparse-checkout add %s` fetches it", name, path.Dir(name))
	}
	return ""
}

// missedOutside returns what a failed check has missed that lies beside the user's checkout.
func (x *Explainer) missedOutside(end Ending) string {
	if end.Outcome != verdict.Failed && end.FailedSetup == "" || end.TimedOut {
		return ""
	}
	log := endsOf(joblog.Path(x.host.Home.Job(end.JobID)))
	return end.Plan.Missed(end.Check, log, end.Run.Location.Root, end.Workspace)
}

// endsOf returns the start and the end of a log, which is all of most.
func endsOf(path string) string {
	const each = 256 << 10
	file, err := os.Open(path)
	if err != nil {
		return "" // it printed nothing
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.MultiReader(io.NewSectionReader(file, 0, each), io.NewSectionReader(file, max(each, size-each), each)))
	return string(text)
}

// namedAbsent returns what the snapshot left out and a failed job's command or output names.
// That is a guess, and so it never gives a pass.
func (x *Explainer) namedAbsent(ctx context.Context, end Ending, command check.Command) string {
	if end.Outcome != verdict.Failed || end.Run.View.Absent == 0 {
		return ""
	}
	repo, err := x.host.Library.Open(end.Run.Location, x.host.Env(nil))
	if err != nil {
		return ""
	}
	defer repo.Close()
	absent, _ := repo.LeftOut(ctx, end.Run.Snapshot()) // without them the failure stands
	text := io.Reader(strings.NewReader(command.Run + "\n"))
	if log, err := joblog.Open(x.host.Home.Job(end.JobID)); err == nil {
		defer log.Close()
		text = io.MultiReader(text, log)
	}
	return firstNamed(text, absent)
}

// firstNamed returns the first of the files and folders (with a final slash) that text names. A bare word
// counts only on a line that says that something is missing: "docs" and "test" are everywhere.
func firstNamed(text io.Reader, absent []string) string {
	separates := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-@+", r)
	}
	byName := map[string]string{}
	for _, name := range absent {
		byName[strings.TrimSuffix(name, "/")] = name
	}
	for lines := bufio.NewReader(text); ; {
		line, err := lines.ReadString('\n')
		complains := speaksOfMissing(line)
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

func speaksOfMissing(line string) bool {
	lower := strings.ToLower(line)
	return slices.ContainsFunc([]string{
		"no such", "not found", "cannot", "can't", "could not", "does not exist", "no module", "unable", "undefined: ",
		"no matching",
	}, func(phrase string) bool { return strings.Contains(lower, phrase) })
}
