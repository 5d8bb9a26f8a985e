package store

import (
	"context"
	"strings"
	"time"

	"actiond/internal/core/finding"
)

func recordFields(r *finding.Record) []any {
	return []any{
		&r.ID, &r.Text, &r.Category, &r.Type, &r.File, &r.Test, &r.FlakyRun, &r.Count,
		micros{&r.FirstSeenAt}, micros{&r.LastSeenAt}, &r.LastRepo, &r.LastCheck, &r.LastRunURL,
	}
}

const recordColumns = "id, text, category, type, file, test, flaky_run, seen_count, first_seen_at, last_seen_at, last_repo, last_check, last_place"

// RecordSighting counts a signature once per source, and fills in its history.
func (t Tx) RecordSighting(ctx context.Context, signature *finding.Signature, seen finding.Sighting) error {
	added, err := t.changes(ctx, `INSERT INTO sightings (signature_id, source, repo, check_name, place, seen_at)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
		signature.ID, seen.Source, seen.Repo, seen.Check, seen.Place, at(seen.At))
	if err == nil && added {
		err = t.exec(ctx, `INSERT INTO signatures (`+recordColumns+`)
			VALUES ($1, $2, $3, $4, $5, $6, '', 1, $7, $7, $8, $9, $10)
			ON CONFLICT (id) DO UPDATE SET seen_count = signatures.seen_count + 1, last_seen_at = excluded.last_seen_at,
				last_repo = excluded.last_repo, last_check = excluded.last_check, last_place = excluded.last_place`,
			signature.ID, signature.Text, signature.Category, signature.Type, signature.File, signature.Test, at(seen.At), seen.Repo, seen.Check, seen.Place)
	}
	if err != nil {
		return err
	}
	return t.selectInto(ctx, []any{&signature.SeenCount, micros{&signature.FirstSeenAt}},
		`SELECT seen_count, first_seen_at FROM signatures WHERE id = $1`, signature.ID)
}

// MarkFlaky notes a run that passed on a tree where the signature was seen.
func (t Tx) MarkFlaky(ctx context.Context, signatureID, passingRun string) error {
	return t.exec(ctx, `UPDATE signatures SET flaky_run = $2 WHERE id = $1`, signatureID, passingRun)
}

// Ledger returns the matching records, the last seen first.
func (q Queries) Ledger(ctx context.Context, filter finding.LedgerFilter) ([]finding.Record, error) {
	where := &conditions{}
	where.equal("category", string(filter.Category))
	for word := range strings.FieldsSeq(filter.Search) {
		pattern := "%" + strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(word) + "%"
		where.add(`LOWER(id || ' ' || text || ' ' || test || ' ' || file || ' ' || type || ' ' || last_check) LIKE LOWER(?) ESCAPE '\'`, pattern)
	}
	if filter.Repo != "" {
		where.add("EXISTS (SELECT 1 FROM sightings WHERE signature_id = id AND repo = ?)", filter.Repo)
	}
	if filter.Flaky {
		where.add("flaky_run <> ''")
	}
	records, err := selectAll(ctx, q, recordFields, `SELECT `+recordColumns+` FROM signatures`+where.String()+` ORDER BY last_seen_at DESC, id`+limit(filter.Limit), where.args...)
	for i := range records {
		records[i].Flaky = records[i].FlakyRun != ""
	}
	return records, err
}

// Sightings returns where a signature was seen since the given time, the last first.
func (q Queries) Sightings(ctx context.Context, signatureID string, since time.Time, most int) ([]finding.Sighting, error) {
	return selectAll(ctx, q, func(s *finding.Sighting) []any { return []any{&s.Source, &s.Repo, &s.Check, &s.Place, micros{&s.At}} },
		`SELECT source, repo, check_name, place, seen_at FROM sightings WHERE signature_id = $1 AND seen_at >= $2 ORDER BY seen_at DESC`+limit(most), signatureID, at(since))
}
