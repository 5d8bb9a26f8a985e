package queue

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"

	"actiond/internal/core/memo"
)

// placedAttempts ends a task that takes each of its places down with it.
const placedAttempts = 5

// Priority orders the tasks that wait for the same places.
type Priority int

// The priorities, the first first.
const (
	Urgent Priority = iota + 1
	High
	Normal
	Low
)

// Places is a capacity that comes and goes, such as the slots of connected workers.
type Places interface {
	// Free counts the places that have all the labels.
	Free(labels []string) int
	// Take returns one of them, or nil if they have just gone.
	Take(labels []string) Place
}

// Place does one task, and is free again afterwards. After an error the task gets another, unless this try was its last.
type Place func(id string, isLast bool) error

// placedTask needs a place with certain labels. It means nothing to another process, whose runs make theirs anew.
type placedTask struct {
	ID string `json:"id"`
}

func (placedTask) Kind() string { return "placed" }

const dropPlaced = `DELETE FROM river_job WHERE kind = 'placed'`

// placing has one queue for each set of labels, and lets River claim only as many tasks as there are places.
type placing struct {
	river.WorkerDefaults[placedTask]
	places Places

	labels sync.Map // by queue
	taken  sync.Map // the place of each task that is claimed and not yet begun

	claiming sync.Mutex // queues share places
	adding   sync.Mutex
	stopped  bool
}

// Work implements river.Worker.
func (p *placing) Work(_ context.Context, job *river.Job[placedTask]) error {
	taken, _ := p.taken.LoadAndDelete(job.ID)
	if place, _ := taken.(Place); place != nil {
		return place(job.Args.ID, job.Attempt >= job.MaxAttempts)
	}
	return river.JobSnooze(0)
}

// NextRetry is at once. River would replace a time in the past with its back-off.
func (*placing) NextRetry(*river.Job[placedTask]) time.Time {
	return time.Now().Add(20 * time.Millisecond)
}

// claimingExecutor is where River takes tasks from the database.
type claimingExecutor struct {
	riverdriver.Executor
	*placing
}

func (e claimingExecutor) JobGetAvailable(
	ctx context.Context, params *riverdriver.JobGetAvailableParams,
) (*riverdriver.JobGetAvailableResult, error) {
	labels, isPlaced := e.labels.Load(params.Queue)
	if !isPlaced {
		return e.Executor.JobGetAvailable(ctx, params)
	}
	e.claiming.Lock()
	defer e.claiming.Unlock()
	params.MaxToLock = min(params.MaxToLock, e.places.Free(labels.([]string)))
	if params.MaxToLock == 0 {
		return &riverdriver.JobGetAvailableResult{}, nil
	}
	claimed, err := e.Executor.JobGetAvailable(ctx, params)
	if err != nil {
		return nil, err
	}
	for _, job := range claimed.Jobs {
		e.taken.Store(job.ID, e.places.Take(labels.([]string)))
	}
	return claimed, nil
}

// UsePlaces says where the tasks of AddPlaced are done. Call it before Start.
func (q *Queue) UsePlaces(places Places) { q.placing.places = places }

// AddPlaced queues a task for a place that has all the labels. withdraw removes it, unless it has one.
func (q *Queue) AddPlaced(ctx context.Context, id string, labels []string, priority Priority) (withdraw func(), err error) {
	var name string
	var added *rivertype.JobInsertResult
	lasting := context.WithoutCancel(ctx)
	err = q.throughOutage(ctx, func() (err error) { // a task that is added twice finds nothing to do the second time
		if name, err = q.queueOf(lasting, labels); err == nil {
			options := &river.InsertOpts{Queue: name, Priority: int(priority), MaxAttempts: placedAttempts}
			added, err = q.client.Insert(lasting, placedTask{ID: id}, options)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	q.Wake(Kind(name))
	return func() { _, _ = q.client.JobDelete(lasting, added.Job.ID) }, nil // one that stays finds nothing to do
}

// queueOf starts the queue of some labels at its first use.
func (q *Queue) queueOf(ctx context.Context, labels []string) (name string, err error) {
	labels = slices.Clone(labels)
	for i, label := range labels {
		labels[i] = strings.ToLower(label)
	}
	slices.Sort(labels)
	labels = slices.Compact(labels)
	name = "placed_" + memo.Key(strings.Join(labels, "\x00"))[:16]
	q.placing.adding.Lock()
	defer q.placing.adding.Unlock()
	if q.placing.stopped {
		return "", errors.New("the queue has stopped")
	}
	if _, exists := q.placing.labels.LoadOrStore(name, labels); exists {
		return name, nil
	}
	if err = q.client.Queues().Add(name, river.QueueConfig{MaxWorkers: river.QueueNumWorkersMax}); err != nil {
		_ = q.client.Queues().Remove(ctx, name) // so that it can be added again
		q.placing.labels.Delete(name)
	}
	return name, err
}

// WakePlaced has River look for tasks now, since a place has come or is free.
func (q *Queue) WakePlaced() {
	for name := range q.placing.labels.Range {
		q.Wake(Kind(name.(string)))
	}
}

// wakeForRetries ends when the client does.
func (q *Queue) wakeForRetries(events <-chan *river.Event) {
	for event := range events {
		if event.Job.Kind == (placedTask{}).Kind() {
			time.AfterFunc(time.Until(event.Job.ScheduledAt), q.WakePlaced)
		}
	}
}

// stopAdding keeps a task from waiting for the client, which is about to wait for it.
func (p *placing) stopAdding() {
	p.adding.Lock()
	defer p.adding.Unlock()
	p.stopped = true
}
