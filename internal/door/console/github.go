package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/heal"
	"actiond/internal/heal/chain"
)

const (
	// healthPatience keeps the page from waiting for GitHub's first answer.
	healthPatience = 20 * time.Millisecond
	chainRefresh   = 2 * time.Second
)

func (c *console) githubRoutes() routes {
	return routes{
		"GET /chains":                 view(c.chains),
		"GET /chains/{id}":            view(c.chain),
		"POST /chains/{id}/{command}": data(c.commandChain),
		"GET /watches":                view(c.watches),
		"GET /watches/{id}":           view(c.watch),
		"POST /watches/{id}/cancel":   data(c.cancelWatch),
	}
}

func chainEnded(c chain.View) bool {
	return c.State == chain.StateDone || c.State == chain.StateExhausted
}

func chainPath(c chain.View) string { return "/chains/" + strconv.FormatInt(c.ID, 10) }

func chainTime(text string) time.Time {
	t, _ := time.Parse(chain.TimeLayout, text) // the healer wrote it
	return t
}

func (c *console) chains(r *http.Request) (page, error) {
	chains, err := c.Healer.Chains(r.Context(), "")
	slices.Reverse(chains)
	active := slices.DeleteFunc(slices.Clone(chains), chainEnded)
	ended := slices.DeleteFunc(chains, func(c chain.View) bool { return !chainEnded(c) })
	brief, cancel := context.WithTimeout(r.Context(), healthPatience)
	defer cancel()
	health, healthErr := c.Healer.Health(brief)
	body := chainsPage(active, ended[:min(len(ended), pageSize)], health)
	return page{title: "Chains", section: "/chains", refresh: chainRefresh, body: body}, cmp.Or(err, healthErr)
}

func chainID(r *http.Request) (int64, error) {
	id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return 0, fault.New(fault.NotFound, "there is no chain %.40q: a chain's id is a number", r.PathValue("id"))
	}
	return id, nil
}

func (c *console) chain(r *http.Request) (page, error) {
	id, err := chainID(r)
	if err != nil {
		return page{}, err
	}
	detail, err := c.Healer.Chain(r.Context(), id)
	title := chainState(detail.Phase).word + " · " + detail.Repo
	return page{title: title, section: "/chains", refresh: chainRefresh, body: chainPage(detail)}, err
}

func (c *console) commandChain(r *http.Request) (outcome, error) {
	id, err := chainID(r)
	if err != nil {
		return outcome{}, err
	}
	var result heal.Answer
	var done string
	switch command := r.PathValue("command"); command {
	case "pause":
		done = "The chain is paused."
		result, err = c.Healer.Command(r.Context(), id, chain.Pause{})
	case "resume":
		done = "The chain goes on."
		result, err = c.Healer.Command(r.Context(), id, chain.Resume{})
	case "retry":
		result, err = c.retryChain(r, id)
		done = result.Message
	case "issue":
		done = "The issue is open."
		result, err = c.Healer.CreateIssue(r.Context(), id)
	default:
		err = fault.New(fault.NotFound, "a chain has no command %.40q", command)
	}
	if err == nil && !result.OK {
		err = fault.New(fault.Conflict, "%s", cmp.Or(result.Message, result.Reason))
	}
	return outcome{Message: done}, err
}

// retryChain supersedes only the pull request that the page has asked about. One may have opened since it was drawn.
func (c *console) retryChain(r *http.Request, id int64) (heal.Answer, error) {
	detail, err := c.Healer.Chain(r.Context(), id)
	if err != nil {
		return heal.Answer{}, err
	}
	if pull := detail.RetrySupersedes; pull != nil && r.FormValue("supersedes") != strconv.Itoa(pull.Number) {
		const format = "the chain now has pull request #%d, which a retry would supersede; retry again to confirm that"
		return heal.Answer{}, fault.New(fault.Conflict, format, pull.Number)
	}
	return c.Healer.Command(r.Context(), id, chain.Retry{})
}

func retryQuestion(pull chain.PullLink) string {
	const format = "Supersede pull request #%d? It is closed when the next fix is published, or if the chain gives up."
	return fmt.Sprintf(format, pull.Number)
}

// nextStepLabel says what happens at a chain's NextRetryAt. It is empty where that time is not awaited.
func nextStepLabel(phase chain.Phase) string {
	return map[chain.Phase]string{
		chain.PhaseDelayed: "next attempt", chain.PhaseCapped: "next look at the cap", chain.PhaseStalled: "next try",
	}[phase]
}

type diffLine struct{ class, text string }

func diffLines(patch string) (lines []diffLine) {
	inHunk := false
	for text := range strings.Lines(patch) {
		line := diffLine{text: strings.TrimRight(text, "\r\n")}
		switch {
		case strings.HasPrefix(text, "diff "):
			line.class, inHunk = "file", false
		case strings.HasPrefix(text, "@@"):
			line.class, inHunk = "hunk", true
		case !inHunk && (strings.HasPrefix(text, "index ") || strings.HasPrefix(text, "--- ") || strings.HasPrefix(text, "+++ ")):
			continue // the line before has named the file
		case !inHunk:
			line.class = "header"
		case text[0] == '+':
			line.class = "added"
		case text[0] == '-':
			line.class = "removed"
		}
		lines = append(lines, line)
	}
	return lines
}

func (c *console) watches(r *http.Request) (page, error) {
	watches, err := c.Watches.List(r.Context())
	return page{title: "Watches", section: "/watches", refresh: chainRefresh, body: watchesPage(watches)}, err
}

func (c *console) watch(r *http.Request) (page, error) {
	last, _ := strconv.Atoi(r.FormValue("last")) // anything else means the latest
	w, err := c.Watches.ReadUpTo(r.Context(), r.PathValue("id"), last, pageSize)
	return page{title: watchState(w).word + " · " + w.Repo, section: "/watches", refresh: chainRefresh, body: watchPage(w)}, err
}

func (c *console) cancelWatch(r *http.Request) (outcome, error) {
	_, err := c.Watches.Cancel(r.Context(), r.PathValue("id"))
	return outcome{Message: "The watch has ended."}, err
}
