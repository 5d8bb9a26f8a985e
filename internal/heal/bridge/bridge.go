// Package bridge joins the engine to LGH: pushes come in as runs, and verdicts
// go back as commit statuses.
//
// LGH's socket is quick but drops events, and its log is whole but late. So
// both are read, and the engine takes each event once.
package bridge

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"actiond/internal/core/memo"
	"actiond/internal/forge/lgh"
	"actiond/internal/history"
	"actiond/internal/logs/daemonlog"
	"actiond/internal/run/engine"
	"actiond/internal/run/inbox"
	"actiond/internal/sys/environ"
)

const (
	// look is how often the log is read and, while LGH is away, its socket tried.
	look = 250 * time.Millisecond
	// remembered covers the events between the socket and the log, whose runs a cleanup may have deleted.
	remembered = 4096
)

// Bridge serves one LGH, which may come and go.
type Bridge struct {
	engine   *engine.Engine
	inbox    *inbox.Inbox
	history  *history.Reader
	log      *slog.Logger
	env      environ.Env
	repoRoot string

	journal   *journal
	taken     memo.Table[string, bool] // by event id
	connected atomic.Bool
	wake      chan struct{} // of the reporter
}

// New returns a bridge for the service. The first one in a home starts at the
// end of LGH's log, so that history is not checked and released again.
func New(e *engine.Engine, events *inbox.Inbox, past *history.Reader, repoRoot string, log *slog.Logger) *Bridge {
	b := &Bridge{
		engine: e, inbox: events, history: past, log: log, env: e.Host.Env(nil), repoRoot: repoRoot,
		taken: memo.New[string, bool](remembered), wake: make(chan struct{}, 1),
	}
	install, err := lgh.Find(b.env)
	if err != nil {
		log.Warn("using LGH's default folders", "error", err)
	}
	b.journal = openJournal(e.Host.Home.Path("lgh.json"), lgh.End(install.EventLog()))
	b.save()
	e.Feed.Observe(func(notice engine.Notice) {
		if notice.Trigger == engine.TriggerRetry && b.journal.reopen(notice.EventID) {
			b.wakeReporter()
		}
	})
	return b
}

// Connected reports whether LGH's socket is being read.
func (b *Bridge) Connected() bool { return b.connected.Load() }

// Run serves until ctx ends.
func (b *Bridge) Run(ctx context.Context) {
	lines := make(chan lgh.Line)
	var tasks sync.WaitGroup
	defer b.save()
	defer tasks.Wait()
	tasks.Go(func() { b.listen(ctx, lines) })
	tasks.Go(func() { b.report(ctx) })
	ticker := time.NewTicker(look)
	defer ticker.Stop()
	for failure := b.catchUp(ctx, ""); ; {
		select {
		case <-ctx.Done():
			return
		case line := <-lines:
			_ = b.take(ctx, line) // the log brings it again, and reports the failure
		case <-ticker.C:
			failure = b.catchUp(ctx, failure)
		}
	}
}

func (b *Bridge) install() lgh.Install {
	install, _ := lgh.Find(b.env) // reported at the start, and by doctor
	return install
}

func (b *Bridge) listen(ctx context.Context, lines chan<- lgh.Line) {
	for {
		if conn, err := new(net.Dialer).DialContext(ctx, "unix", b.install().Socket()); err == nil {
			b.read(ctx, conn, lines)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(look):
		}
	}
}

func (b *Bridge) read(ctx context.Context, conn net.Conn, lines chan<- lgh.Line) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	b.connected.Store(true)
	defer b.connected.Store(false)
	b.log.Info("connected to LGH", daemonlog.Event.Attr())
	defer b.log.Info("disconnected from LGH", daemonlog.Event.Attr())
	_ = lgh.Read(conn, func(line lgh.Line) error { // however it ends, the socket is tried again
		select {
		case lines <- line:
		case <-ctx.Done():
		}
		return ctx.Err()
	})
}

// catchUp takes what the log has gained. It returns its failure, so that a lasting one is logged once.
func (b *Bridge) catchUp(ctx context.Context, lastFailure string) (failure string) {
	cursor, err := lgh.ReadLog(b.install().EventLog(), b.journal.cursor(), func(line lgh.Line) error { return b.take(ctx, line) })
	b.journal.advance(cursor)
	b.save()
	if err == nil || ctx.Err() != nil {
		return ""
	}
	if err.Error() != lastFailure {
		b.log.Error("cannot take LGH's events; trying again", daemonlog.Event.Attr(), "error", err)
	}
	return err.Error()
}

func (b *Bridge) take(ctx context.Context, line lgh.Line) error {
	event := line.Event
	switch {
	case line.Err != nil:
		b.log.Warn("skipped a line that is no event", daemonlog.Event.Attr(), "error", line.Err)
		return nil
	case b.taken.Contains(event.ID):
		return nil
	case !event.IsPush() && event.Type != lgh.EventRepoAdded:
		b.log.Info("event noted", daemonlog.Event.Attr(), "event_id", event.ID, "type", event.Type, "repo", event.Repo)
		b.taken.Add(event.ID, true)
		return nil
	}
	push := inbox.Event{ID: event.ID, Type: event.Type, Repo: event.Repo, Changes: event.Changes, Raw: event.Raw}
	push.Dir, push.Project, push.Unknown = b.install().Locate(event.Repo, b.repoRoot)
	if _, err := b.inbox.Receive(ctx, push); err != nil {
		return err
	}
	b.taken.Add(event.ID, true)
	b.journal.open(event.ID, event.Repo)
	b.wakeReporter()
	return nil
}

func (b *Bridge) save() {
	if err := b.journal.save(); err != nil {
		b.log.Error("cannot note how far LGH's events were taken", "error", err)
	}
}
