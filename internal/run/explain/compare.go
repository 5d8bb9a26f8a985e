package explain

import (
	"cmp"
	"context"
	"hash/maphash"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"

	"actiond/internal/core/finding"
	"actiond/internal/core/logline"
	"actiond/internal/core/memo"
	"actiond/internal/core/testrun"
	"actiond/internal/diagnose"
	"actiond/internal/logs/joblog"
	"actiond/internal/logs/match"
	"actiond/internal/logs/testlog"
	"actiond/internal/store"
)

// maxCompared is how many failures of a job are compared. With more, the job counts as newly broken.
const maxCompared = 2000

// Compare labels each failure of a job as new or inherited, the new ones first. before is the same check's failure
// on the base, or nil if it has none there. What cannot be shown to be inherited is new.
func (x *Explainer) Compare(
	ctx context.Context, now store.Entry, before *store.Entry,
) (*finding.Explanation, finding.Label) {
	var explained finding.Explanation
	if now.Job.Diagnosis != nil {
		explained = *now.Job.Diagnosis
	}
	signatures, hasNew := slices.Clone(explained.Signatures), true
	for i := range signatures {
		signatures[i].Label = finding.New
	}
	if before != nil {
		signatures, hasNew = x.compareFailures(ctx, now, *before)
	}
	for i, s := range signatures { // the stored ones have their history and the check's own hints
		if at := slices.IndexFunc(explained.Signatures, func(o finding.Signature) bool { return o.ID == s.ID }); at >= 0 {
			signatures[i].SeenCount, signatures[i].FirstSeenAt = explained.Signatures[at].SeenCount, explained.Signatures[at].FirstSeenAt
			signatures[i].Hints = explained.Signatures[at].Hints
		}
	}
	label := finding.Inherited
	if hasNew {
		label = finding.New
	}
	if now.Job.Diagnosis == nil {
		return nil, label
	}
	explained.Signatures = signatures
	return &explained, label
}

func (x *Explainer) compareFailures(ctx context.Context, now, before store.Entry) (_ []finding.Signature, hasNew bool) {
	nowDir, beforeDir := x.host.Home.Job(now.Job.ID), x.host.Home.Job(before.Job.ID)
	outcomesBefore, failed := testlog.Outcomes(beforeDir), testlog.Failures(nowDir)
	newCases := slices.DeleteFunc(slices.Clone(failed), func(c testrun.Case) bool { return outcomesBefore[c.Name] == testrun.Failed })

	all := diagnose.Options{MaxSignatures: maxCompared, NoExcerpt: true}
	old, _ := x.analyze(ctx, before.Run, before.Job, all) // what cannot be read is not inherited
	all.Cases = newCases
	current, err := x.analyze(ctx, now.Run, now.Job, all)
	extra := extraLines(nowDir, beforeDir)

	var news, inherited []finding.Signature
	for _, s := range current.Signatures {
		isCase := func(c testrun.Case) bool { return s.Test != "" && diagnose.SameTest(c.ID, s.Test) }
		isOld := slices.ContainsFunc(old.Signatures, func(o finding.Signature) bool { return isRepeatOf(s, o) })
		if slices.ContainsFunc(failed, isCase) {
			isOld = !slices.ContainsFunc(newCases, isCase)
		} else if s.File == "" && s.Test == "" && len(failed) == 0 { // a guess, which may stand for any failure
			isOld = isOld && len(extra) == 0
		}
		if s.Label, s.LabelRun = finding.New, before.Run.ID; isOld {
			s.Label = finding.Inherited
			inherited = append(inherited, s)
		} else {
			news = append(news, s)
		}
	}
	// A diagnosis looks for causes, and may pass over one more complaint among many.
	if at := slices.IndexFunc(extra, hasPlace); at >= 0 && len(news)+len(failed) == 0 {
		news = []finding.Signature{{
			ID: memo.Key(shapeOf(extra[at]))[:12], Text: extra[at], Evidence: extra[at], Category: finding.Unknown,
			Lines: []finding.Range{}, Hints: []string{}, Label: finding.New, LabelRun: before.Run.ID,
		}}
	}
	signatures := slices.Concat(news, inherited)
	hasNew = err != nil || len(news)+len(newCases) > 0 || len(signatures) == maxCompared ||
		now.Job.TimedOut || len(signatures) == 0
	return signatures[:min(len(signatures), diagnose.DefaultMaxSignatures)], hasNew
}

// isRepeatOf counts lines too, since one signature stands for all equal messages about a file.
func isRepeatOf(s, old finding.Signature) bool {
	lines := func(s finding.Signature) (count int) {
		for _, r := range s.Lines {
			count += r[1] - r[0] + 1
		}
		return count
	}
	if s.Test != "" {
		return s.Test == old.Test && s.File == old.File
	}
	return s.ID == old.ID && (s.File == "" || lines(s) <= lines(old))
}

// extraLines returns the first lines that a job has printed more often than an earlier one, whatever their numbers.
func extraLines(dir, earlierDir string) (extra []string) {
	const most = 1000
	seed, counts := maphash.MakeSeed(), map[uint64]int{}
	for line := range linesOf(earlierDir) {
		counts[maphash.String(seed, shapeOf(line))]++
	}
	for line := range linesOf(dir) {
		shape := maphash.String(seed, shapeOf(line))
		if counts[shape]--; counts[shape] < 0 && shapeOf(line) != "" && len(extra) < most {
			extra = append(extra, logline.Shorten(strings.TrimSpace(line), 240))
		}
	}
	return extra
}

func linesOf(jobDir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		log, err := joblog.Open(jobDir)
		if err != nil {
			return // it has printed nothing
		}
		defer log.Close()
		for lines := logline.NewReader(log); ; {
			line, err := lines.Next()
			if err != nil || !yield(logline.Clean(string(line))) {
				return
			}
		}
	}
}

// shapeOf leaves the words of a line, without the folders before a file's name, which differ between workspaces.
func shapeOf(line string) string {
	var words []string
	for word := range strings.FieldsSeq(line) {
		if strings.HasPrefix(word, "/") {
			word = path.Base(word)
		}
		words = append(words, strings.FieldsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })...)
	}
	return strings.Join(words, " ")
}

func hasPlace(line string) bool {
	return match.Groups(`\.[A-Za-z]\w*[:(]\d+|^\d+:\d+ +[a-z]`, line) != nil
}

// KnownFlaky names those of the jobs' failures that have come and gone on one tree before.
func (x *Explainer) KnownFlaky(ctx context.Context, run store.Run, jobs []store.Job) (names []string) {
	const most = 1000
	records, _ := x.store.Ledger(ctx, store.Repo{Name: run.RepoName}, finding.LedgerFilter{Flaky: true, Limit: most}) // none is known
	for _, job := range jobs {
		if job.Diagnosis == nil {
			continue
		}
		for _, s := range job.Diagnosis.Signatures {
			isSame := func(r finding.Record) bool {
				return r.ID == s.ID || s.Test != "" && r.Test == s.Test && r.File == s.File
			}
			if name := cmp.Or(s.Test, job.Name); !slices.Contains(names, name) &&
				(s.Label == finding.Flaky || slices.ContainsFunc(records, isSame)) {
				names = append(names, name)
			}
		}
	}
	return names
}
