package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"actiond/internal/core/phrase"
	"actiond/internal/core/shell"
	"actiond/internal/core/verdict"
	"actiond/internal/fix/fixer"
	"actiond/internal/fix/guard"
	"actiond/internal/run/journal"
)

const (
	journalRefresh = 2 * time.Second
	// shownPatch is how many bytes of a diff a page shows.
	shownPatch = 128 << 10
)

func (c *console) fixRoutes() routes {
	return routes{"GET /fixes": view(c.fixes), "GET /fixes/{id}": view(c.fix), "GET /agents": view(c.agents)}
}

type fixEntry = journal.Entry[fixer.Record]

func (c *console) fixes(r *http.Request) (page, error) {
	fixes, at, err := listOf(r, fixer.Records(c.Engine.Host.Home))
	return page{title: "Fixes", section: "/fixes", refresh: journalRefresh, body: fixesPage(fixes, at)}, err
}

type fixView struct {
	fixEntry
	patches map[string]patchView // by file
}

type patchView struct {
	lines            []diffLine
	isCut, isMissing bool
}

func (c *console) fix(r *http.Request) (page, error) {
	entry, err := fixer.Records(c.Engine.Host.Home).Read(r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	v, result := fixView{entry, map[string]patchView{}}, entry.Record.Result
	files := []string{result.Patch, cmp.Or(result.Opinion, &fixer.Opinion{}).Tests}
	for _, round := range result.Rounds {
		files = append(files, round.Patch)
	}
	for _, file := range files {
		if _, isRead := v.patches[file]; !isRead && file != "" {
			text, isCut, err := fixer.RecordedPatch(c.Engine.Host.Home, file, shownPatch)
			v.patches[file] = patchView{diffLines(text), isCut, err != nil}
		}
	}
	p := page{title: fixState(entry).word + " · " + fixName(r.Context(), entry), section: "/fixes", body: fixPage(v)}
	if isUnderWay(entry) {
		p.refresh = briskly
	}
	return p, nil
}

func hasEnded(fix fixEntry) bool { return !fix.Record.Ended.IsZero() }

func isUnderWay(fix fixEntry) bool { return fix.IsHeld && !hasEnded(fix) }

func fixName(ctx context.Context, fix fixEntry) string {
	if fix.Record.Ref == "" {
		return repoOfEntry(ctx, fix).Label
	}
	return repoOfEntry(ctx, fix).Label + " / " + refName(fix.Record.Ref)
}

func fixState(fix fixEntry) state {
	switch result := fix.Record.Result; {
	case isUnderWay(fix):
		return state{busy, "Under way"}
	case !hasEnded(fix):
		return state{stopped, "Cut off"}
	case fix.Record.Interrupted:
		return state{stopped, "Interrupted"}
	case fix.Record.Error != "" && result.Outcome != fixer.Fixed:
		return state{unsure, "Could not run"}
	case result.Answer != "" && result.Outcome == fixer.Unfixed:
		return state{unsure, "No fix offered"}
	}
	return fixOutcomeState(fix.Record.Result.Outcome)
}

func fixOutcomeState(outcome fixer.Outcome) state {
	return cmp.Or(map[fixer.Outcome]state{
		fixer.Fixed:        {good, "Fixed"},
		fixer.NothingToFix: {good, "Nothing to fix"},
		fixer.NeedsReview:  {unsure, "Needs review"},
		fixer.Rejected:     {bad, "Rejected"},
	}[outcome], state{bad, "Not fixed"})
}

// fixReasons says why a fix is in its state. There is always one.
func fixReasons(fix fixEntry) []string {
	record := fix.Record
	switch {
	case isUnderWay(fix):
		return []string{record.Step}
	case !hasEnded(fix):
		return []string{"its process ended before it did, at this step: " + record.Step, "run `actiond fix` again"}
	case record.Error != "" && !slices.Contains(record.Result.Reasons, record.Error):
		return append(slices.Clone(record.Result.Reasons), record.Error)
	case len(record.Result.Reasons) == 0:
		return []string{"no reason was recorded"}
	}
	return record.Result.Reasons
}

func fixDuration(fix fixEntry) string {
	if !hasEnded(fix) {
		return ""
	}
	return phrase.Duration(fix.Record.Ended.Sub(fix.At))
}

// checksNotPassed returns those that ran, or should have.
func checksNotPassed(proof *fixer.Proof) []fixer.Checked {
	if proof == nil {
		return nil
	}
	isFine := func(c fixer.Checked) bool { return c.Outcome == verdict.Passed || c.Outcome == verdict.Skipped }
	return slices.DeleteFunc(slices.Clone(proof.Checks), isFine)
}

func rulingState(ruling guard.Ruling) state {
	return guardState(map[guard.Ruling]string{guard.Accept: "passed", guard.Reject: "rejected"}[ruling])
}

func opinionState(result fixer.OpinionResult) state {
	return cmp.Or(map[fixer.OpinionResult]state{
		fixer.Confirms: {good, "Confirms the patch"},
		fixer.Objects:  {bad, "Objects"},
	}[result], state{stopped, "No opinion"})
}

// isProved does not go by the proof's own verdict: a flaky failure passes too.
func (v fixView) isProved() bool { return v.Record.Result.Evidence != "" && !v.Record.Result.Unproved }

// offer is empty for a fix that has not come to its own end.
func (v fixView) offer() string {
	result := v.Record.Result
	if !hasEnded(v.fixEntry) || v.Record.Interrupted || v.patches[result.Patch].isMissing {
		return ""
	}
	return result.Offer()
}

func (v fixView) applyCommand() string {
	return "cd " + shell.Quote(v.Checkout) + " && git apply " + shell.Quote(v.Record.Result.Patch)
}
