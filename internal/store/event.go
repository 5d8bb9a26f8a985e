package store

import (
	"context"
	"encoding/json"
)

// KeepEvent stores the event that asked for a run. It may be large, so no list reads it.
func (t Tx) KeepEvent(ctx context.Context, runID string, event json.RawMessage) error {
	_, err := t.exec(ctx, `UPDATE runs SET event = $2 WHERE id = $1`, runID, string(event))
	return err
}

// Event returns what KeepEvent stored, or nothing.
func (q Queries) Event(ctx context.Context, runID string) (json.RawMessage, error) {
	events, err := selectAll(ctx, q, func(event *string) []any { return []any{event} }, `SELECT event FROM runs WHERE id = $1`, runID)
	event, err := only(events, err, "run", runID)
	return json.RawMessage(event), err
}
