// Package history reads what runs have left: lists, logs, the ledger, statistics and reports. It also deletes them in time.
package history

import (
	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/sys/home"
)

// Reader changes nothing, and is safe for concurrent use.
type Reader struct {
	home   home.Dir
	store  *store.Store
	engine *engine.Engine // tells of changes, and diagnoses
}

// NewReader returns a reader of the engine's store.
func NewReader(dir home.Dir, db *store.Store, e *engine.Engine) *Reader {
	return &Reader{home: dir, store: db, engine: e}
}
