// Package cycle commits a working tree, checks that commit, and then pushes it
// or rolls it back. It is one of the few things that write to a user's repository.
package cycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/run/engine"
	"actiond/internal/run/inbox"
)

const operation = "a commit cycle"

// maxUncollected is how long a cycle waits for its caller to come back.
const maxUncollected = 24 * time.Hour

// Request asks for one cycle.
type Request struct {
	Dir          string   `json:"dir"`              // any folder of the working tree
	Env          []string `json:"env,omitempty"`    // for git and its hooks; empty means the daemon's
	Caller       string   `json:"caller,omitempty"` // an id; only this caller's calls join or interrupt the cycle
	Message      string   `json:"message"`
	Profile      string   `json:"profile,omitempty"`
	AutoRollback bool     `json:"auto_rollback,omitempty"`
	Wait         float64  `json:"wait,omitempty"` // seconds until the call answers with how far the cycle has come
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

// Runner keeps a caller's cycle in a working tree until a call has collected its result,
// so that calls may come and go while hooks and checks take their time.
type Runner struct {
	engine *engine.Engine
	inbox  *inbox.Inbox

	mu     sync.Mutex
	cycles map[seat]*cycle
}

type seat struct{ caller, root string }

// NewRunner returns a runner whose work counts among the engine's operations.
func NewRunner(e *engine.Engine, events *inbox.Inbox) *Runner {
	return &Runner{engine: e, inbox: events, cycles: map[seat]*cycle{}}
}

// Uncollected reports whether a call may yet come for a cycle.
func (r *Runner) Uncollected() bool {
	return r.drop(func(c *cycle) bool { return time.Since(c.started) > maxUncollected }) > 0
}

// Forget drops the cycles of a caller who will not come back. Their checks go on.
func (r *Runner) Forget(caller string) {
	r.drop(func(c *cycle) bool { return c.request.Caller == caller })
}

func (r *Runner) forget(done *cycle) { r.drop(func(c *cycle) bool { return c == done }) }

func (r *Runner) drop(chosen func(*cycle) bool) (left int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.cycles, func(_ seat, c *cycle) bool { return chosen(c) })
	return len(r.cycles)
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
// its wait is over it returns how far the cycle has come, with Running set.
// Nothing is pushed or rolled back but by a call that waits.
func (r *Runner) Run(ctx context.Context, request Request, tell func(engine.Progress)) (Result, error) {
	ctx, end := r.engine.Operations.Begin(ctx, operation, request.Caller)
	defer end()
	tell(engine.Progress{})
	patience, cancel := context.WithTimeout(ctx, time.Duration(request.Wait*float64(time.Second)))
	defer cancel()
	if strings.TrimSpace(request.Message) == "" {
		return Result{}, fault.New(fault.Usage, "the commit message is empty; say what has changed")
	}
	repo, err := open(ctx, r.engine.Host, request.Dir, request.Env)
	if err != nil {
		return Result{}, err
	}
	result, err := r.join(ctx, patience, repo, request, tell)
	if result.Running && ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	return result, err
}

func (r *Runner) join(
	ctx, patience context.Context, repo repository, request Request, tell func(engine.Progress),
) (Result, error) {
	for {
		c, ours := r.claim(ctx, repo, request)
		if !closes(patience, c.begun) {
			run := verdict.Run{Verification: verdict.Unknown, Duration: phrase.Duration(time.Since(c.started)), Jobs: []verdict.Job{}}
			return unfinished(Result{Run: run}, "git is still committing, or running the commit hooks"), nil
		}
		if ours || c.answers(ctx, request) {
			return r.collect(ctx, patience, c, request.AutoRollback, tell)
		}
		if ctx.Err() != nil {
			return Result{}, context.Cause(ctx)
		}
		r.forget(c)
	}
}

// claim returns the caller's cycle in the working tree, which it starts if there is none.
func (r *Runner) claim(ctx context.Context, repo repository, request Request) (c *cycle, started bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := seat{request.Caller, repo.Root}
	if c := r.cycles[at]; c != nil {
		return c, false
	}
	c = &cycle{repo: repo, request: request, started: time.Now()}
	c.begun, c.concluded, r.cycles[at] = make(chan struct{}), make(chan struct{}), c
	r.detach(ctx, c, c.begun, func(ctx context.Context) {
		c.err = guarded(func() error { return r.begin(ctx, c) })
	})
	return c, true
}

// detach runs a step that outlives the call, and then closes done.
func (r *Runner) detach(ctx context.Context, c *cycle, done chan struct{}, step func(context.Context)) {
	ctx, end := r.engine.Operations.Begin(context.WithoutCancel(ctx), operation, c.request.Caller)
	go func() {
		defer close(done)
		defer end()
		step(ctx)
	}()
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
	c.run, err = r.engine.Submit(ctx, engine.Request{
		Dir: c.repo.Root, Rev: c.after.head, Ref: c.after.ref, Profile: c.request.Profile, Env: c.request.Env,
	})
	r.engine.Detach(c.run.RunID)
	if err != nil && c.committed() {
		return fmt.Errorf("made the commit %s, but cannot check it: %w", phrase.ShortID(c.after.head), err)
	}
	return err
}

// collect waits for the verdict and acts on it.
func (r *Runner) collect(
	ctx, patience context.Context, c *cycle, rollBack bool, tell func(engine.Progress),
) (Result, error) {
	run, err := c.run, c.err
	if err == nil && (run.Running || run.NeedsApproval) {
		var latest verdict.Run
		latest, err = r.engine.Follow(patience, run.RunID, c.request.Env, func(run verdict.Run) bool {
			tell(engine.Progress{Run: &run})
			return true
		})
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
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	c.conclusion.Do(func() { r.conclude(ctx, c, run, rollBack) })
	if !closes(patience, c.concluded) {
		return unfinished(c.resultOf(run), run.Summary+"; git is still pushing to "+remote), nil
	}
	r.forget(c)
	return c.result, nil
}

func (c *cycle) resultOf(run verdict.Run) Result {
	result := Result{Run: run, Committed: c.committed()}
	if left := len(c.after.changes); left > 0 {
		note := fmt.Sprintf("not committed, and so not checked: %s such as %s, changed by a hook or inside a submodule",
			phrase.Count(left, "path"), c.after.changes[0].Path)
		result.Notes = append([]string{note}, run.Notes...)
	}
	return result
}

// conclude rolls back before it returns, while the call that asked for it still waits.
func (r *Runner) conclude(ctx context.Context, c *cycle, run verdict.Run, rollBack bool) {
	ctx = context.WithoutCancel(ctx)
	c.result = c.resultOf(run)
	if rollBack && run.Verification == verdict.Fail {
		c.result.Rollback = c.rollBack(ctx)
		c.result.Summary += "; " + c.result.Rollback.Message
	}
	if c.result.Rollback != nil || !c.repo.hasRemote(ctx) {
		close(c.concluded)
		return
	}
	r.detach(ctx, c, c.concluded, func(ctx context.Context) {
		if err := guarded(func() (err error) { c.result.Push, err = r.push(ctx, c, run); return err }); err != nil {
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

// guarded keeps a panic in a step, which no call's recovery covers, from ending the daemon.
func guarded(step func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.Join(err, fmt.Errorf("internal error: %v", cause))
		}
	}()
	return step()
}
