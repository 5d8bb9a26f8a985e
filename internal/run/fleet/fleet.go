package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"actiond/internal/sys/build"
	"actiond/internal/sys/home"
)

// ErrNoWorker means that no connected worker has the labels.
var ErrNoWorker = errors.New("no worker is connected")

// Fleet is the daemon's view of its workers. It is safe for concurrent use.
type Fleet struct {
	home home.Dir
	log  *slog.Logger

	mu      sync.Mutex
	slots   []*slot
	waiters []*waiter // the oldest first
}

// slot is one connection of a worker.
type slot struct {
	hello
	*link
	busy bool
}

type waiter struct {
	labels []string
	given  chan *slot
}

// New returns a fleet that stores its jobs' output in the home.
func New(dir home.Dir, log *slog.Logger) *Fleet { return &Fleet{home: dir, log: log} }

// Serve returns the handler of Route. Its connections last until ctx ends.
// It checks no credentials.
func (f *Fleet) Serve(ctx context.Context) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if ours, theirs := build.Current().Version, r.Header.Get(versionHeader); ours != theirs {
			http.Error(w, fmt.Sprintf("the daemon is actiond %s and the worker %.40q; install the same version on both", ours, theirs), http.StatusUpgradeRequired)
			return
		}
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			http.Error(w, "workers connect over HTTP/1.1", http.StatusHTTPVersionNotSupported)
			return
		}
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+upgradeProtocol+"\r\n\r\n") // the link notices a failure
		s := &slot{link: newLink(conn, daemonPatience)}
		defer s.close()
		defer context.AfterFunc(ctx, s.close)()
		if first, _ := s.receive(); first.Hello != nil {
			s.hello = *first.Hello
			f.update(func() { f.slots = append(f.slots, s) })
			<-s.ctx.Done()
			f.update(func() { f.slots = slices.DeleteFunc(f.slots, func(other *slot) bool { return other == s }) })
		}
	}
}

// update makes a change, then gives the free slots to those who have waited longest.
func (f *Fleet) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	f.waiters = slices.DeleteFunc(f.waiters, func(w *waiter) bool {
		s := f.leastBusy(w.labels)
		if s != nil {
			s.busy = true
			w.given <- s
		}
		return s != nil
	})
}

func (f *Fleet) leastBusy(labels []string) *slot {
	free := slices.DeleteFunc(slices.Clone(f.slots), func(s *slot) bool { return s.busy || !s.offers(labels) })
	if len(free) == 0 {
		return nil
	}
	load := map[string]int{}
	for _, s := range f.slots {
		if s.busy {
			load[s.Instance]++
		}
	}
	return slices.MinFunc(free, func(a, b *slot) int { return cmp.Compare(load[a.Instance], load[b.Instance]) })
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

// acquire waits for a free slot, and gives up once no worker with the labels
// has been connected for as long as patience.
func (f *Fleet) acquire(ctx context.Context, labels []string, patience time.Duration, waiting func()) (*slot, error) {
	w := &waiter{labels: labels, given: make(chan *slot, 1)}
	f.update(func() { f.waiters = append(f.waiters, w) })
	if len(w.given) == 0 {
		waiting()
	}
	var err error
	for lastOffered := time.Now(); err == nil; {
		select {
		case s := <-w.given:
			return s, nil
		case <-ctx.Done():
			err = context.Cause(ctx)
		case <-time.After(time.Second / 4):
			if f.Offers(labels) {
				lastOffered = time.Now()
			} else if time.Since(lastOffered) >= patience {
				err = ErrNoWorker
			}
		}
	}
	f.update(func() {
		f.waiters = slices.DeleteFunc(f.waiters, func(other *waiter) bool { return other == w })
		if len(w.given) > 0 {
			(<-w.given).busy = false
		}
	})
	return nil, err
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
