package queue

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"actiond/internal/store"
	"actiond/internal/testing/testkit"
)

// With the poll out of reach, only Wake can start the task.
func TestWakeStartsATaskAndAnInterruptedOneRunsAgain(t *testing.T) {
	db, err := store.Open(t.Context(), testkit.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	started := make(chan string)
	start := func() *Queue {
		tasks, err := open(t.Context(), db, map[Kind]Handler{"work": func(ctx context.Context, id string) error {
			started <- id
			<-ctx.Done()
			return ctx.Err()
		}}, slog.New(slog.DiscardHandler), never)
		if err == nil {
			err = tasks.Start(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
		return tasks
	}
	tasks := start()
	for _, id := range []string{"found by the first fetch, perhaps", "woken"} {
		if err := db.Write(t.Context(), func(tx store.Tx) error { return tasks.Add(t.Context(), tx.SQL, "work", id, time.Time{}) }); err != nil {
			t.Fatal(err)
		}
		tasks.Wake("work")
		if got := <-started; got != id {
			t.Fatalf("got %q, want %q", got, id)
		}
	}
	if err := tasks.Stop(); err != nil {
		t.Fatal(err)
	}
	tasks = start()
	if first, second := <-started, <-started; first == second {
		t.Errorf("%q ran twice", first)
	}
	if err := tasks.Stop(); err != nil {
		t.Fatal(err)
	}
}
