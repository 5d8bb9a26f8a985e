// Package explain says why a local job failed, with all that earlier runs tell about it, and keeps the ledger.
package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/diagnose"
	"actiond/internal/logs/redact"
	"actiond/internal/run/host"
	"actiond/internal/run/plan"
	"actiond/internal/store"
	"actiond/internal/sys/environ"
)

// Explainer is safe for concurrent use.
type Explainer struct {
	host  *host.Host
	store *store.Store
}

// New returns an explainer of the jobs in the store.
func New(h *host.Host, db *store.Store) *Explainer { return &Explainer{host: h, store: db} }

// Ending is how a job has just ended, and what it had to work with.
type Ending struct {
	verdict.Result
	Run       store.Run
	JobID     string
	Check     plan.Check
	Plan      plan.Plan
	Env       environ.Env // the caller's variables that the run uses
	Withheld  []string    // the names of all that the caller has
	Workspace string
}

// Explained is an ending with its cause.
type Explained struct {
	verdict.Result // a failure may have become an error
	Subject        store.Subject
	Diagnosis      *finding.Explanation // nil unless the job ran and did not pass
}

// Explain reads the log of a job that has just ended.
func (x *Explainer) Explain(ctx context.Context, end Ending) Explained {
	if end.Ignored = x.missedIgnored(ctx, end); end.Ignored != nil {
		end.Hints = append([]string{IgnoredAdvice("The check", end.Ignored)}, end.Hints...)
	}
	if end.Outcome != verdict.Failed && end.Outcome != verdict.Error {
		return Explained{Result: end.Result}
	}
	end.Remedy = x.remedy(ctx, end)
	end.Result = x.blameLockfile(end)
	ran := end.Check.Check
	for _, setup := range end.Plan.Setups {
		if setup.Name == end.FailedSetup {
			ran.Command, ran.Manual = setup.Command, ""
		}
	}
	if reason := x.excuse(ctx, end, ran.Command); reason != "" {
		end.Outcome, end.Reason = verdict.Error, reason
	}
	explained := Explained{Result: end.Result}
	explained.Subject = store.Subject{Workspace: end.Workspace, Dir: ran.Dir, Command: redact.String(ran.ByHand())}
	if end.Check.Workflow != nil && end.Run.Trial != "" {
		explained.Subject.Command = "" // read as on GitHub, so that the fix can tell whether that failure recurs
	}
	cleanExit := end.ExitCode == nil || *end.ExitCode == 0
	if end.Outcome == verdict.Error && cleanExit || ctx.Err() != nil {
		return explained
	}
	job := store.Job{ID: end.JobID, Name: end.Check.Name, Key: end.Check.Key}
	job.Result, job.Subject = end.Result, explained.Subject
	diagnosis, err := x.analyze(ctx, end.Run, job, diagnose.Options{})
	if err != nil {
		diagnosis.LogError = err.Error()
	}
	if len(diagnosis.Signatures) > 0 { // the check knows its own remedies best
		cause := &diagnosis.Signatures[0]
		cause.Hints = slices.Insert(cause.Hints, 0, slices.Concat(end.Hints, end.withheldHints(diagnosis.LogExcerpt))...)
	}
	explained.Diagnosis = &diagnosis
	return explained
}

// withheldHints points out a variable that the caller has, the check lacks and the log names.
func (end Ending) withheldHints(excerpt string) []string {
	const shortestName = 4 // shorter ones are ordinary words too often
	words := strings.FieldsFunc(excerpt, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	given := plan.CheckEnv(end.Check.Command, end.Env)
	named := slices.DeleteFunc(slices.Clone(end.Withheld), func(name string) bool {
		_, passed := given[name]
		passed = passed || len(environ.Env{name: ""}.Select(end.Check.PassEnv...)) > 0
		return passed || len(name) < shortestName || name != strings.ToUpper(name) || !slices.Contains(words, name)
	})
	if len(named) == 0 {
		return nil
	}
	const hint = "The log names %s, which you have set but checks do not get. " +
		"To pass it on, add `pass_env: [%[1]s]` to %s in .actiond.yml."
	return []string{fmt.Sprintf(hint, strings.Join(named, ", "), end.Check.Name)}
}
