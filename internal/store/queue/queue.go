// Package queue is the durable queue and timer, on River. A task carries only
// an id: our own tables are the truth, and every task is safe to run twice.
package queue

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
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

// Database is where the queue keeps its tables, beside ours.
type Database interface {
	DB() *sql.DB
	IsPostgres() bool
	ThroughOutage(ctx context.Context, try func() error) error
}

// Queue stores tasks and hands them to their handlers.
type Queue struct {
	db     *sql.DB
	client *river.Client[*sql.Tx]
	wakes  wakeListener

	throughOutage func(ctx context.Context, try func() error) error

	placing    *placing
	retries    sync.WaitGroup
	working    sync.Map // the ids of the tasks that this process is doing
	stopReaper func()
}

type task struct {
	ID string `json:"id"`
}

func (task) Kind() string { return "task" }

// Open prepares the queue in db. Nothing runs before Start.
func Open(ctx context.Context, db Database, handlers map[Kind]Handler, log *slog.Logger) (*Queue, error) {
	return open(ctx, db, handlers, log, pollInterval)
}

func open(ctx context.Context, db Database, handlers map[Kind]Handler, log *slog.Logger, poll time.Duration) (*Queue, error) {
	log = slog.New(warningsOnly{log.Handler()})
	q := &Queue{db: db.DB(), wakes: make(wakeListener, 1024), placing: &placing{}, throughOutage: db.ThroughOutage}
	driver := wakingDriver{Driver: riversqlite.New(db.DB()), listener: q.wakes, placing: q.placing}
	if db.IsPostgres() {
		driver.Driver = riverdatabasesql.New(db.DB())
	}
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
	river.AddWorker(workers, q.placing)
	for kind := range handlers {
		queues[string(kind)] = river.QueueConfig{MaxWorkers: workersPerKind}
	}
	q.client, err = river.NewClient[*sql.Tx](driver, &river.Config{
		Queues: queues, Workers: workers, Logger: log,
		Middleware:    []rivertype.Middleware{river.WorkerMiddlewareFunc(q.noteWorking)},
		FetchCooldown: time.Millisecond, FetchPollInterval: poll, MaxAttempts: maxAttempts,
		JobTimeout: -1, RescueStuckJobsAfter: never,
		CompletedJobRetentionPeriod: time.Minute,
	})
	return q, err
}

// Start takes over from the last process and begins to work. The caller must
// have the database to itself, which proves that process dead.
func (q *Queue) Start(ctx context.Context) error {
	for _, statement := range []string{
		dropPlaced,
		requeue,
		`DELETE FROM river_leader`,
	} {
		if _, err := q.db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("recovering the queue: %w", err)
		}
	}
	ctx = context.WithoutCancel(ctx)
	if err := q.client.Start(ctx); err != nil {
		return err
	}
	q.stopReaper = q.startReaper(ctx)
	events, _ := q.client.Subscribe(river.EventKindJobFailed, river.EventKindJobSnoozed) // Stop ends it
	q.retries.Go(func() { q.wakeForRetries(events) })
	return nil
}

// Stop interrupts the running tasks, which stay queued, and waits for them.
func (q *Queue) Stop() error {
	q.stopReaper()
	q.placing.stopAdding()
	defer q.retries.Wait()
	return q.client.StopAndCancel(context.Background())
}

// Add queues a task with tx, to run at the given time or, if that is zero, at
// once. Call Wake after the commit.
func (q *Queue) Add(ctx context.Context, tx *sql.Tx, kind Kind, id string, at time.Time) error {
	_, err := q.client.InsertTx(context.WithoutCancel(ctx), tx, task{ID: id}, &river.InsertOpts{Queue: string(kind), ScheduledAt: at})
	return err
}

// Wake has the workers look for new tasks now instead of at their next poll.
func (q *Queue) Wake(kind Kind) {
	select {
	case q.wakes <- kind:
	default: // plenty are on their way, and the poll is behind them
	}
}

// warningsOnly keeps River's routine reports out of the daemon's log.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
