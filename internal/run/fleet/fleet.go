package fleet

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"actiond/internal/store/queue"
	"actiond/internal/sys/build"
	"actiond/internal/sys/home"
)

// Fleet is the daemon's view of its workers. It is safe for concurrent use.
type Fleet struct {
	home     home.Dir
	log      *slog.Logger
	queue    *queue.Queue // nil in a command that runs without the daemon
	sharding atomic.Value // a Sharding

	mu      sync.Mutex
	slots   []*slot
	errands map[string]*errand     // by the id of their task
	leases  map[string]*assignment // that have not ended
}

// slot is one connection of a worker.
type slot struct {
	hello
	*link
	busy bool
}

// New returns a fleet that stores its jobs' output in the home.
func New(dir home.Dir, log *slog.Logger) *Fleet {
	return &Fleet{home: dir, log: log, errands: map[string]*errand{}, leases: map[string]*assignment{}}
}

// UseQueue makes the workers' slots the capacity of a queue that has yet to start.
func (f *Fleet) UseQueue(tasks *queue.Queue) {
	f.queue = tasks
	tasks.UsePlaces(f)
}

// Handler serves all under Route. Its connections last until ctx ends. It checks no credentials.
func (f *Fleet) Handler(ctx context.Context) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc(connectPath, func(w http.ResponseWriter, r *http.Request) { f.connect(ctx, w, r) })
	f.mountOrders(mux)
	f.mountShelves(mux)
	return mux
}

func (f *Fleet) connect(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	if ours, theirs := build.Current().Version, r.Header.Get(versionHeader); ours != theirs {
		const text = "the daemon is actiond %s and the worker %.40q; install the same version on both"
		http.Error(w, fmt.Sprintf(text, ours, theirs), http.StatusUpgradeRequired)
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, "workers connect over HTTP/1.1", http.StatusHTTPVersionNotSupported)
		return
	}
	const welcome = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: " + upgradeProtocol + "\r\n\r\n"
	_, _ = io.WriteString(conn, welcome) // the link notices a failure
	s := &slot{link: newLink(conn, daemonPatience)}
	defer s.close()
	defer context.AfterFunc(ctx, s.close)()
	if first, _ := s.receive(); first.Hello != nil {
		s.hello = *first.Hello
		f.update(func() { f.slots = append(f.slots, s) })
		f.queue.WakePlaced()
		<-s.ctx.Done()
		f.update(func() { f.slots = slices.DeleteFunc(f.slots, func(other *slot) bool { return other == s }) })
	}
}

func (f *Fleet) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *Fleet) freeSlots(labels []string) []*slot {
	return slices.DeleteFunc(slices.Clone(f.slots), func(s *slot) bool { return s.busy || !s.offers(labels) })
}

// Free implements queue.Places.
func (f *Fleet) Free(labels []string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.freeSlots(labels))
}

// Take implements queue.Places, with a slot of the least busy worker.
func (f *Fleet) Take(labels []string) queue.Place {
	f.mu.Lock()
	defer f.mu.Unlock()
	free, load := f.freeSlots(labels), map[string]int{}
	if len(free) == 0 {
		return nil
	}
	for _, s := range f.slots {
		if s.busy {
			load[s.Instance]++
		}
	}
	taken := slices.MinFunc(free, func(a, b *slot) int { return cmp.Compare(load[a.Instance], load[b.Instance]) })
	taken.busy = true
	return func(id string, isLast bool) error { return f.lend(taken, id, isLast) }
}

func (f *Fleet) release(s *slot) {
	f.update(func() { s.busy = false })
	f.queue.WakePlaced()
}

func (s *slot) offers(labels []string) bool {
	lacks := func(label string) bool {
		return !slices.ContainsFunc(s.Labels, func(own string) bool { return strings.EqualFold(own, label) })
	}
	return s.ctx.Err() == nil && !slices.ContainsFunc(labels, lacks)
}

// Offers reports whether a connected worker has all the labels.
func (f *Fleet) Offers(labels []string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.ContainsFunc(f.slots, func(s *slot) bool { return s.offers(labels) })
}

// Workers describes the connected workers.
func (f *Fleet) Workers() (workers []WorkerStatus) {
	f.mu.Lock()
	defer f.mu.Unlock()
	positions := map[string]int{}
	for _, s := range f.slots {
		if _, seen := positions[s.Instance]; !seen {
			positions[s.Instance], workers = len(workers), append(workers, WorkerStatus{Name: s.Name, Labels: s.Labels})
		}
		worker := &workers[positions[s.Instance]]
		if worker.Slots++; s.busy {
			worker.Busy++
		}
	}
	return workers
}

// WorkerStatus describes a connected worker.
type WorkerStatus struct {
	Name   string   `json:"name"`
	Labels []string `json:"labels"`
	Slots  int      `json:"slots"`
	Busy   int      `json:"busy"`
}
