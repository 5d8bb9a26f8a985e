// Package cycle commits a working tree, checks that commit, and then pushes it
// or rolls it back. It is one of the few things that write to a user's repository.
package cycle

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/run/engine"
)

// Request asks for one cycle.
type Request struct {
	Dir          string
	Env          []string
	Message      string
	Profile      string
	AutoRollback bool
	Progress     func(verdict.Run) // may be nil
}

// Result is the verdict on the commit, and what became of that commit.
type Result struct {
	verdict.Run
	Committed bool      `json:"committed"` // false when there was nothing to commit
	Rollback  *Rollback `json:"rollback,omitempty"`
	Push      *Push     `json:"push,omitempty"` // absent without the remote
	Error     string    `json:"error,omitempty"`
}

// Status says whether a step after the verdict took place.
type Status string

// The ends of a step.
const (
	Done    Status = "done"
	Skipped Status = "skipped"
	Failed  Status = "failed"
)

// Runner keeps each working tree's cycle until a call has collected its result,
// so that calls may come and go while hooks and checks take their time.
type Runner struct {
	engine *client.Client
	ctx    context.Context
	stop   context.CancelFunc
	steps  sync.WaitGroup

	mu     sync.Mutex
	cycles map[string]*cycle // by working tree
}

// NewRunner returns a runner to be closed after use.
func NewRunner(engine *client.Client) *Runner {
	r := &Runner{engine: engine, cycles: map[string]*cycle{}}
	r.ctx, r.stop = context.WithCancel(context.Background())
	return r
}

// Close interrupts the git commands that still run. Checks go on in the daemon.
func (r *Runner) Close() {
	r.stop()
	r.steps.Wait()
}

type cycle struct {
	repo    repository
	request Request
	started time.Time

	begun  chan struct{} // closed once the next four are final
	before state
	after  state // as the commit, or its refusal, left the working tree
	run    verdict.Run
	err    error

	conclusion sync.Once
	concluded  chan struct{} // closed once result is final
	result     Result
}

func (c *cycle) committed() bool { return c.after.head != c.before.head }

// Run makes a cycle, or joins the one that an equal call left unfinished. Once
// patience has ended it returns how far the cycle has come, with Running set.
// Nothing is pushed or rolled back but by a call that waits.
func (r *Runner) Run(ctx, patience context.Context, request Request) (Result, error) {
	if strings.TrimSpace(request.Message) == "" {
		return Result{}, fault.New(fault.Usage, "the commit message is empty; say what has changed")
	}
	repo, err := open(ctx, request.Dir, request.Env)
	if err != nil {
		return Result{}, err
	}
	for {
		c, ours := r.claim(repo, request)
		if !closes(patience, c.begun) {
			run := verdict.Run{Verification: verdict.Unknown, Duration: phrase.Duration(time.Since(c.started)), Jobs: []verdict.Job{}}
			return unfinished(Result{Run: run}, "git is still committing, or running the commit hooks"), nil
		}
		if ours || c.answers(ctx, request) {
			return r.collect(patience, c, request)
		}
		if ctx.Err() != nil {
			return Result{}, context.Cause(ctx)
		}
		r.forget(c)
	}
}

// claim returns the working tree's cycle, which it starts if there is none.
func (r *Runner) claim(repo repository, request Request) (c *cycle, started bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.cycles[repo.Root]; c != nil {
		return c, false
	}
	c = &cycle{repo: repo, request: request, started: time.Now(), begun: make(chan struct{}), concluded: make(chan struct{})}
	r.cycles[repo.Root] = c
	r.steps.Go(func() {
		defer close(c.begun)
		c.err = guarded(func() error { return r.begin(r.ctx, c) })
	})
	return c, true
}

func (r *Runner) forget(c *cycle) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cycles[c.repo.Root] == c {
		delete(r.cycles, c.repo.Root)
	}
}

// answers reports whether a request repeats the cycle's own. After an edit it
// does not: the verdict would be on code that the caller no longer has.
func (c *cycle) answers(ctx context.Context, request Request) bool {
	now, err := c.repo.state(ctx)
	return err == nil && now.print == c.after.print && request.Message == c.request.Message && request.Profile == c.request.Profile
}

// begin commits, and starts the checks.
func (r *Runner) begin(ctx context.Context, c *cycle) (err error) {
	if c.before, err = c.repo.state(ctx); err != nil {
		return err
	}
	if c.after, err = c.repo.commit(ctx, c.before, c.request.Message); err != nil {
		return err
	}
	if c.after.head == "" {
		return fault.New(fault.Usage, "%s has no commit and no file to make one of", c.repo.Root)
	}
	c.run, err = route.StartRun.Call(ctx, r.engine, route.Submission{Request: engine.Request{Dir: c.repo.Root, Rev: c.after.head, Ref: c.after.ref, Profile: c.request.Profile, Env: c.request.Env}})
	if err != nil && c.committed() {
		return fmt.Errorf("made the commit %s, but cannot check it: %w", phrase.ShortID(c.after.head), err)
	}
	return err
}

// collect waits for the verdict and acts on it.
func (r *Runner) collect(patience context.Context, c *cycle, request Request) (Result, error) {
	run, err := c.run, c.err
	if err == nil && (run.Running || run.NeedsApproval) {
		var latest verdict.Run
		latest, err = r.engine.Wait(patience, run.RunID, client.Follow{Env: request.Env, Progress: request.Progress, Live: request.Progress != nil})
		if latest.RunID != "" {
			run = latest
		}
		if patience.Err() != nil {
			return unfinished(c.resultOf(run), ""), nil
		}
	}
	if err != nil {
		r.forget(c)
		return Result{}, err
	}
	if run.NeedsApproval { // the call after the approval goes on from here
		return c.resultOf(run), nil
	}
	c.conclusion.Do(func() { r.conclude(c, run, request.AutoRollback) })
	if !closes(patience, c.concluded) {
		return unfinished(c.resultOf(run), run.Summary+"; git is still pushing to "+remote), nil
	}
	r.forget(c)
	return c.result, nil
}

func (c *cycle) resultOf(run verdict.Run) Result {
	result := Result{Run: run, Committed: c.committed()}
	if left := len(c.after.changes); left > 0 {
		note := fmt.Sprintf("not committed, and so not checked: %s such as %s, changed by a hook or inside a submodule", phrase.Count(left, "path"), c.after.changes[0].path)
		result.Notes = append([]string{note}, run.Notes...)
	}
	return result
}

// conclude rolls back before it returns, while the call that asked for it still waits.
func (r *Runner) conclude(c *cycle, run verdict.Run, rollBack bool) {
	c.result = c.resultOf(run)
	if rollBack && run.Verification == verdict.Fail {
		c.result.Rollback = c.rollBack(context.WithoutCancel(r.ctx))
		c.result.Summary += "; " + c.result.Rollback.Message
	}
	if c.result.Rollback != nil || !c.repo.hasRemote(r.ctx) {
		close(c.concluded)
		return
	}
	r.steps.Go(func() {
		defer close(c.concluded)
		if err := guarded(func() (err error) { c.result.Push, err = r.push(r.ctx, c, run); return err }); err != nil {
			c.result.Push, c.result.Error = &Push{Status: Failed, Message: err.Error()}, "the push to "+remote+" failed"
			c.result.Summary += "; " + c.result.Error
		}
	})
}

func unfinished(result Result, summary string) Result {
	if result.Running = true; summary != "" {
		result.Summary = summary
	}
	return result
}

// closes waits for done, and prefers it to a patience that has ended too.
func closes(patience context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
	case <-patience.Done():
	}
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// guarded keeps a panic in a step, which no call's recovery covers, from ending the server.
func guarded(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.Join(err, fmt.Errorf("internal error: %v", cause))
		}
	}()
	return step()
}
