package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"actiond/internal/fix/fixer"
	"actiond/internal/fix/guard"
)

const (
	// triesPerCommit bounds the search for commits that can be replayed.
	triesPerCommit = 4
	maxSources     = 5
	likelySuspects = 3
)

// pastCommit changes both source and tests.
type pastCommit struct {
	id, subject   string
	tests, others []string
}

func (c pastCommit) sources() []string {
	return slices.DeleteFunc(slices.Clone(c.others), func(name string) bool { return !guard.IsCode(name) })
}

// pastCommits lists them, the latest first.
func (l *lab) pastCommits(subjects *regexp.Regexp) (commits []pastCommit, err error) {
	log, err := l.git("log", "--no-merges", "--no-renames", "--name-only", "--format=%x00%h %s", "-n", "2000", originalTip)
	for entry := range strings.SplitSeq(log, "\x00") {
		lines := strings.FieldsFunc(entry, func(r rune) bool { return r == '\n' })
		if len(lines) < 2 {
			continue
		}
		var c pastCommit
		c.id, c.subject, _ = strings.Cut(lines[0], " ")
		for _, name := range lines[1:] {
			if guard.IsTest(name) {
				c.tests = append(c.tests, name)
			} else {
				c.others = append(c.others, name)
			}
		}
		if n := len(c.sources()); len(c.tests) > 0 && n > 0 && n <= maxSources && subjects.MatchString(c.subject) {
			commits = append(commits, c)
		}
	}
	return commits, err
}

// fixes gives `actiond fix` the tests that came with a person's fix. The agent is -agent, or offers
// that person's patch or one of -patches.
func (l *lab) fixes(ctx context.Context, _ *tally) error {
	return l.replayFixes(ctx, l.subjects, func(c pastCommit) (given, patch []string) {
		return c.tests, append([]string{c.id + "~", c.id, "--"}, c.others...)
	})
}

// undone gives it a change of behaviour without its tests, and an agent that takes the change back.
func (l *lab) undone(ctx context.Context, _ *tally) error {
	return l.replayFixes(ctx, regexp.MustCompile(""), func(c pastCommit) (given, patch []string) {
		return c.others, append([]string{c.id, c.id + "~", "--"}, c.sources()...)
	})
}

// replayFixes puts some files of each commit on its parent, and has the rest fixed. split also says what `git diff` to offer.
func (l *lab) replayFixes(ctx context.Context, subjects *regexp.Regexp, split func(pastCommit) (given, patch []string)) error {
	commits, err := l.pastCommits(subjects)
	if err != nil {
		return err
	}
	if l.patches != "" {
		commits = slices.DeleteFunc(commits, func(c pastCommit) bool { return l.readyPatch(c) == "" })
	}
	defer func() { _, _ = l.git("checkout", "-q", "--force", editsBranch) }() // or the next invocation says why not
	counts, replayed := map[string]int{}, 0
	for _, c := range commits[:min(len(commits), triesPerCommit*l.count)] {
		if replayed == l.count || ctx.Err() != nil {
			break
		}
		given, patch := split(c)
		result, err := l.replayFix(ctx, c, given, patch)
		if err != nil {
			return err
		}
		if len(result.Rounds) == 0 {
			continue // it did not fail, or the commit itself does not pass here
		}
		replayed++
		rank := suspectRank(result, c.sources())
		fmt.Printf("  %s %.50s | %s, by %s | its source is suspect %d | %.1fs\n",
			c.id, c.subject, result.Outcome, result.Evidence, rank, float64(result.Millis)/1000)
		if counts[string(result.Outcome)]++; result.Outcome != fixer.Fixed {
			fmt.Printf("      %.300s\n", strings.Join(result.Reasons, "; "))
		}
		if rank > 0 && rank <= likelySuspects {
			counts["source among the first three suspects"]++
		}
		for _, rule := range objectingRules(result) {
			counts["objections by the rule "+rule]++
		}
	}
	fmt.Printf("  total of %d\n", replayed)
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Printf("    %4d %s\n", counts[name], name)
	}
	return ctx.Err()
}

func (l *lab) replayFix(ctx context.Context, c pastCommit, given, patch []string) (result fixer.Result, err error) {
	if _, err := l.git("reset", "-q", "--hard"); err != nil {
		return result, err
	}
	if _, err := l.checkOut(ctx, c.id); err != nil || l.shell(ctx, l.plain).verdict != passed {
		return result, ctx.Err()
	}
	if _, err := l.git("checkout", "-q", c.id+"~"); err != nil {
		return result, nil // it is the first commit
	}
	if _, err := l.git(append([]string{"--literal-pathspecs", "checkout", "-q", "--no-overlay", c.id, "--"}, given...)...); err != nil {
		return result, err
	}
	argv := append([]string{"fix", "--json"}, strings.Fields(l.check)...)
	if l.agent != "" {
		argv = append(argv, "--agent", l.agent)
	} else {
		file, err := l.offer(c, patch)
		if err != nil {
			return result, err
		}
		argv = append(argv, "--rounds", "1", "--agent-command", "git apply '"+file+"'")
	}
	ran := l.execute(ctx, l.program, argv...)
	if json.Unmarshal(ran.stdout, &result) != nil {
		return result, fmt.Errorf("actiond fix gave no result:\n%s", ran.tail())
	}
	return result, nil
}

// readyPatch returns the commit's file among -patches, if there is one.
func (l *lab) readyPatch(c pastCommit) string {
	if found, _ := filepath.Glob(filepath.Join(l.patches, c.id+"*.patch")); l.patches != "" && len(found) > 0 {
		return found[0]
	}
	return ""
}

// offer returns the file that the scripted agent applies.
func (l *lab) offer(c pastCommit, diff []string) (string, error) {
	if file := l.readyPatch(c); file != "" {
		return filepath.Abs(file)
	}
	file := l.path("patches", "offered")
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return "", err
	}
	_, err := l.git(append([]string{"--literal-pathspecs", "diff", "--binary", "--output", file}, diff...)...)
	return file, err
}

// suspectRank returns the place in the briefing of the first of the files, from 1, or else 0.
func suspectRank(result fixer.Result, files []string) int {
	briefing, _ := os.ReadFile(filepath.Join(result.Logs, "jobs", "round1-agent", "briefing.md")) // then it names none
	_, rest, _ := strings.Cut(string(briefing), "## Suspect files")
	_, rest, _ = strings.Cut(rest, "```text\n")
	listed, _, _ := strings.Cut(rest, "```")
	return 1 + slices.IndexFunc(strings.Split(listed, "\n"), func(name string) bool { return slices.Contains(files, name) })
}

func objectingRules(result fixer.Result) (rules []string) {
	for _, round := range result.Rounds {
		if round.Guard != nil {
			for _, finding := range round.Guard.Findings {
				rules = append(rules, finding.Rule)
			}
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}
