package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
)

// sightingsShown goes with a record that is asked for alone.
const sightingsShown = 10

// Ledger lists the failures seen. A single match comes with its latest sightings.
func (r *Reader) Ledger(ctx context.Context, filter finding.LedgerFilter) ([]finding.Record, error) {
	if filter.Category != "" && !slices.Contains(finding.Categories(), filter.Category) {
		return nil, fault.New(fault.Usage, "there is no category %.40q: choose one of %s", filter.Category, finding.Categories())
	}
	filter.Limit = min(cmp.Or(max(filter.Limit, 0), defaultPage), maxPage)
	records, err := r.store.Ledger(ctx, filter)
	if len(records) == 1 {
		records[0].Sightings, err = r.store.Sightings(ctx, records[0].ID, time.Time{}, sightingsShown)
	}
	return append([]finding.Record{}, records...), err
}
