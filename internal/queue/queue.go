// Package queue is the durable queue and timer, on River. A task carries only
// an id: our own tables are the truth, and every task is safe to run twice.
package queue

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	// workersPerKind bounds waiting tasks, not running commands: slots do that.
	workersPerKind = 256
	// maxAttempts covers about a day of failures to store a result, with River's back-off.
	maxAttempts = 14
	// pollInterval is how late a timer may fire. New tasks do not wait for it.
	pollInterval = time.Second
	// never stands for "no limit" where River wants a duration. Checks have their own timeouts.
	never = 365 * 24 * time.Hour
)

// Kind names a sort of task. Each has workers of its own.
type Kind string

// Handler does the task with the given id. After an error it is tried again later.
type Handler func(ctx context.Context, id string) error

// Queue stores tasks and hands them to their handlers.
type Queue struct {
	db     *sql.DB
	client *river.Client[*sql.Tx]
	wakes  *wakeListener
}

type task struct {
	ID string `json:"id"`
}

func (task) Kind() string { return "task" }

// Open prepares the queue in db. Nothing runs before Start.
func Open(ctx context.Context, db *sql.DB, handlers map[Kind]Handler, log *slog.Logger) (*Queue, error) {
	return open(ctx, db, handlers, log, pollInterval)
}

func open(ctx context.Context, db *sql.DB, handlers map[Kind]Handler, log *slog.Logger, poll time.Duration) (*Queue, error) {
	log = slog.New(warningsOnly{log.Handler()})
	wakes := newWakeListener()
	driver := wakingDriver{Driver: riversqlite.New(db), listener: wakes}
	migrator, err := rivermigrate.New[*sql.Tx](driver, &rivermigrate.Config{Logger: log})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, fmt.Errorf("preparing the queue: %w", err)
	}
	workers, queues := river.NewWorkers(), map[string]river.QueueConfig{}
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[task]) error {
		err := handlers[Kind(job.Queue)](ctx, job.Args.ID)
		if ctx.Err() != nil {
			return river.JobSnooze(0) // a shutdown is not the task's failure
		}
		return err
	}))
	for kind := range handlers {
		queues[string(kind)] = river.QueueConfig{MaxWorkers: workersPerKind}
	}
	client, err := river.NewClient[*sql.Tx](driver, &river.Config{
		Queues: queues, Workers: workers, Logger: log,
		FetchCooldown: time.Millisecond, FetchPollInterval: poll, MaxAttempts: maxAttempts,
		JobTimeout: -1, RescueStuckJobsAfter: never,
		CompletedJobRetentionPeriod: time.Minute,
	})
	return &Queue{db: db, client: client, wakes: wakes}, err
}

// Start takes over from the last process and begins to work. The caller must
// hold the daemon's lock, which proves that process dead.
func (q *Queue) Start(ctx context.Context) error {
	for _, statement := range []string{
		`UPDATE river_job SET state = 'available', max_attempts = max_attempts + 1 WHERE state = 'running'`,
		`DELETE FROM river_leader`,
	} {
		if _, err := q.db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("recovering the queue: %w", err)
		}
	}
	return q.client.Start(context.WithoutCancel(ctx))
}

// Stop interrupts the running tasks, which stay queued, and waits for them.
func (q *Queue) Stop() error { return q.client.StopAndCancel(context.Background()) }

// Add queues a task with tx, to run at the given time or, if that is zero, at
// once. Call Wake after the commit.
func (q *Queue) Add(ctx context.Context, tx *sql.Tx, kind Kind, id string, at time.Time) error {
	_, err := q.client.InsertTx(context.WithoutCancel(ctx), tx, task{ID: id}, &river.InsertOpts{Queue: string(kind), ScheduledAt: at})
	return err
}

// Wake has the workers look for new tasks now instead of at their next poll.
func (q *Queue) Wake(kind Kind) { q.wakes.wake(kind) }

// warningsOnly keeps River's routine reports out of the daemon's log.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
