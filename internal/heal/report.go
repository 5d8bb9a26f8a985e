package heal

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/core/logline"
	"actiond/internal/core/phrase"
	"actiond/internal/fix/fixer"
	"actiond/internal/forge/actions"
	"actiond/internal/forge/github"
	"actiond/internal/heal/chain"
)

const (
	// clockSlack covers the difference between our clock and GitHub's.
	clockSlack = 24 * time.Hour
	// maxShownPatch, in characters, lets three attempts and a diagnosis fit one issue.
	maxShownPatch = 12_000
	// bodyMargin is room for the note that something was left out.
	bodyMargin = 500
)

// report gives the chain its one issue: the one with its marker, else an open one with its title, else a new one.
func (r *repository) report(ctx context.Context, c chain.Chain) (url string, err error) {
	if c.IssueURL != "" {
		return c.IssueURL, nil
	}
	r.reporting.Lock()
	defer r.reporting.Unlock()
	heading, body := title("ghwf-fix", c), r.setup.mask(issueBody(c))
	issue, err := r.github.FindIssue(ctx, c.CreatedAt.Add(-clockSlack), func(i github.Issue) bool { return strings.HasPrefix(i.Body, marker(c)) })
	if err != nil || issue.Number != 0 {
		return issue.URL, err
	}
	if issue, err = r.github.FindIssue(ctx, time.Time{}, func(i github.Issue) bool { return i.Title == heading }); err != nil {
		return "", err
	}
	if issue.Number == 0 {
		issue, err = r.github.OpenIssue(ctx, heading, body)
		return issue.URL, err
	}
	told, err := r.github.HasComment(ctx, issue.Number, marker(c))
	if err == nil && !told {
		err = r.github.Comment(ctx, issue.Number, body)
	}
	return issue.URL, err
}

// tellEnd adds to an issue that was opened while the chain still went on.
func (r *repository) tellEnd(ctx context.Context, c chain.Chain) error {
	number, err := strconv.Atoi(path.Base(c.IssueURL))
	if err != nil {
		return hopeless{err}
	}
	ended := strings.Replace(marker(c), " -->", " ended -->", 1)
	told, err := r.github.HasComment(ctx, number, ended)
	if err != nil || told {
		return err
	}
	p := &post{}
	p.add("%s\nThe healing has ended as %s: %s", ended, c.State(), finding.Code(logline.Shorten(c.Summary, maxReason)))
	p.attempts(c)
	return r.github.Comment(ctx, number, r.setup.mask(p.finish(c)))
}

// marker starts what we post. The time tells the chain from another database's with the same id.
func marker(c chain.Chain) string {
	return fmt.Sprintf("<!-- actiond chain %d %d -->", c.ID, c.CreatedAt.UnixMicro())
}

func title(verb string, c chain.Chain) string {
	return logline.Shorten(fmt.Sprintf("%s %s (%s)", verb, c.Workflow, c.Branch), github.MaxTitle)
}

// post is Markdown that stays within GitHub's limit by leaving out whole parts, so that no fence is cut open.
type post struct {
	text strings.Builder
	cut  bool
}

func (p *post) add(format string, args ...any) {
	if part := fmt.Sprintf(format, args...); p.text.Len()+len(part) < github.MaxBody-bodyMargin {
		p.text.WriteString(strings.TrimRight(part, "\n") + "\n\n")
	} else {
		p.cut = true
	}
}

func (p *post) finish(c chain.Chain) string {
	if p.cut {
		p.text.WriteString("Some parts did not fit. ")
	}
	return p.text.String() + fmt.Sprintf("`actiond chains get %d` shows all of this on the machine that runs actiond.\n", c.ID)
}

func begin(c chain.Chain) *post {
	p := &post{}
	p.add("%s\n%s fails on %s at %.7s, in [run %d](%s).", marker(c), finding.Code(c.Workflow), finding.Code(c.Branch), c.Run.SHA, c.Run.ID, c.Run.URL)
	return p
}

func (p *post) diagnosis(c chain.Chain) {
	if c.Diagnosis != nil {
		p.add("%s", c.Diagnosis.Card(actions.CardBytes))
	}
}

func (p *post) attempts(c chain.Chain) {
	for _, a := range c.Attempts {
		p.add("## Attempt %d, a %s: %s", a.Number, a.Kind, a.Outcome)
		p.attempt(a)
	}
}

func (p *post) attempt(a chain.Attempt) {
	var facts []string
	if a.Evidence != "" {
		facts = append(facts, "Evidence: "+fixer.Evidence(a.Evidence).Words())
	}
	if a.Guard != "" {
		facts = append(facts, "Guard: "+a.Guard)
	}
	if a.Proof != "" {
		facts = append(facts, "Checks "+finding.Code(logline.Shorten(a.Proof, maxReason)))
	}
	if a.View().AgentRuns > 0 {
		facts = append(facts, fmt.Sprintf("%s, %.0f s", phrase.Count(a.AgentRuns, "agent run"), a.Seconds))
	}
	if a.InputTokens+a.OutputTokens > 0 {
		facts = append(facts, fmt.Sprintf("%d tokens in, %d out, %.2f USD as reported", a.InputTokens, a.OutputTokens, a.CostUSD))
	}
	if a.Published {
		facts = append(facts, strings.TrimSpace("Commit "+a.Commit+" "+a.PullRequestURL))
	}
	if len(facts) > 0 {
		p.add("- %s", strings.Join(facts, "\n- "))
	}
	if len(a.Reasons) > 0 {
		p.add("%s", finding.Fence(strings.Join(a.Reasons, "\n")))
	}
}

func issueBody(c chain.Chain) string {
	p := begin(c)
	p.add("State of the healing: %s", finding.Code(logline.Shorten(c.Summary, maxReason)))
	p.diagnosis(c)
	p.attempts(c)
	for _, a := range c.Attempts { // last, as they are the first to go
		if a.Patch != "" {
			p.add("<details><summary>The patch of attempt %d (%s)</summary>\n\n%s\n</details>", a.Number, a.Outcome, finding.Fence(logline.Shorten(a.Patch, maxShownPatch)))
		}
	}
	return p.finish(c)
}

func pullBody(c chain.Chain) string {
	p, a := begin(c), c.Last()
	switch author := authorOf(a) + " wrote this change."; {
	case !a.Proved:
		p.add("%s **It is not proved**: no local run shows that it fixes the failure.", author)
	case a.NeedsReview:
		p.add("%s The failed checks pass with it, but **it needs a careful review**, for the reasons below.", author)
	default:
		p.add("%s The failure was reproduced without it, and is gone with it.", author)
	}
	if a.BringsBase {
		p.add("It also merges %s, because the patch does not work on the branch alone.", finding.Code(c.Merge.Base))
	}
	p.attempt(a)
	p.diagnosis(c)
	return p.finish(c)
}

func authorOf(a chain.Attempt) string {
	if a.Evidence == chain.Mechanical {
		return "The project's own tools"
	}
	return "An agent"
}
