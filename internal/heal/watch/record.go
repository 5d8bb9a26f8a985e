package watch

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"actiond/internal/core/finding"
	"actiond/internal/forge/actions"
	"actiond/internal/store"
	"actiond/internal/sys/environ"
)

// record is all that is stored of a watch. It holds no credentials.
type record struct {
	actions.Watch
	Site  environ.Env `json:"site"` // the variables that chose its GitHub
	Polls int         `json:"polls"`

	id        string
	createdAt time.Time
}

func recordOf(row store.Watch) (record, error) {
	w := record{id: row.ID, createdAt: row.CreatedAt}
	err := json.Unmarshal(row.Detail, &w)
	return w, err
}

func (s *Service) load(ctx context.Context, id string) (record, error) {
	row, err := s.store.Watch(ctx, id)
	if err != nil {
		return record{}, err
	}
	return recordOf(row)
}

// timerID names the one timer that is due next. One that fires again after a crash has an older name.
func (w record) timerID() string { return fmt.Sprintf("%s/%d", w.id, w.Polls) }

// save stores a watch, what it has just found, and its next timer.
func (s *Service) save(ctx context.Context, tx store.Tx, w record, found []actions.Detection) (err error) {
	row := store.Watch{ID: w.id, CreatedAt: w.createdAt}
	if row.Detail, err = json.Marshal(w); err != nil {
		return err
	}
	for _, detection := range found {
		if err := tx.AddDetection(ctx, w.id, detection.Number, detection); err != nil {
			return err
		}
	}
	if w.State == actions.Watching {
		err = s.tasks.Add(ctx, tx.SQL, Task, w.timerID(), w.NextPoll)
	} else {
		row.EndedAt, err = time.Now(), tx.PruneWatches(ctx, keptEnded)
	}
	if err != nil {
		return err
	}
	return tx.PutWatch(ctx, row)
}

// change edits a watch unless it has ended, and wakes those who wait for it.
func (s *Service) change(ctx context.Context, id string, edit func(*record) []actions.Detection) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	w, err := s.load(ctx, id)
	if err != nil || w.State != actions.Watching {
		return err
	}
	found := edit(&w)
	if err := s.store.Write(ctx, func(tx store.Tx) error { return s.save(ctx, tx, w, found) }); err != nil {
		return err
	}
	session := s.live[w.id]
	session.announce()
	if w.State != actions.Watching {
		session.close()
		delete(s.live, w.id)
	}
	return nil
}

func (s *Service) viewAfter(ctx context.Context, w record, after, limit int) (View, error) {
	after = min(after, w.Detected)
	found, err := store.Detections[actions.Detection](ctx, s.store.Queries, w.id, after, min(after+limit, w.Detected))
	return w.view(found), err
}

func (w record) view(found []actions.Detection) View {
	v := View{
		JobID: w.id, Repo: w.Repo.String(), Workflow: w.Options.Workflow, Branch: w.Options.Branch,
		IntervalSeconds: w.Options.IntervalSeconds, TimeoutMinutes: w.Options.TimeoutMinutes, Once: !w.Options.Continuous,
		Watching: w.State == actions.Watching, State: w.State, Status: w.Status, Polls: w.Polls,
		Detected: w.Detected, Detections: found, CreatedAt: w.createdAt.UTC(), Deadline: w.Deadline.UTC(),
	}
	if v.Watching {
		v.Outage = w.Outage
	}
	v.Markdown = card(v)
	return v
}

// card has the diagnosis of the last detection only, to stay small.
func card(w View) string {
	var text strings.Builder
	fmt.Fprintf(&text, "## CI watch: %s\n\n**State:** %s · job %s · every %d s, for at most %d min\n\n**Status:** %s\n",
		finding.Code(w.Repo), w.State, finding.Code(w.JobID), w.IntervalSeconds, w.TimeoutMinutes, finding.Code(w.Status))
	if w.Outage != nil {
		fmt.Fprintf(&text, "\nEvery poll has failed since %s.\n", w.Outage.Since.Format(time.RFC3339))
	}
	for i, found := range w.Detections {
		fmt.Fprintf(&text, "\n- %s failed on %s. Next: %s\n", finding.Code(found.Workflow), finding.Code(found.Branch), finding.Code(found.Next))
		if i == len(w.Detections)-1 && found.Diagnosis != nil {
			text.WriteString("\n" + found.Diagnosis.Markdown)
		}
	}
	return text.String()
}
