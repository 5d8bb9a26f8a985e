package store

import (
	"context"
	"strconv"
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
	added, err := t.changes(ctx, `INSERT INTO sightings (signature_id, source, repo, check_name, place, seen_at, repo_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		signature.ID, seen.Source, seen.Repo, seen.Check, seen.Place, at(seen.At), seen.RepoID)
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

// Ledger returns the matching records. repo stands for the filter's, and only its sightings count.
func (q Queries) Ledger(ctx context.Context, repo Repo, filter finding.LedgerFilter) ([]finding.Record, error) {
	where, table := &conditions{}, "signatures"
	if repo.Name != "" {
		ofRepo := repo.sightings()
		last := func(column string) string {
			return `(SELECT ` + column + ` FROM sightings` + ofRepo.String() +
				` AND signature_id = id AND seen_at = seen.last_at LIMIT 1)`
		}
		where.args, table = ofRepo.args, `(
			SELECT id, text, category, type, file, test, flaky_run, seen.times AS seen_count,
				seen.first_at AS first_seen_at, seen.last_at AS last_seen_at,
				`+last("repo")+` AS last_repo, `+last("check_name")+` AS last_check, `+last("place")+` AS last_place
			FROM signatures JOIN (
				SELECT signature_id, COUNT(*) AS times, MIN(seen_at) AS first_at, MAX(seen_at) AS last_at
				FROM sightings`+ofRepo.String()+` GROUP BY signature_id
			) AS seen ON seen.signature_id = id) AS signatures`
	}
	where.equal("category", string(filter.Category))
	for word := range strings.FieldsSeq(filter.Search) {
		pattern := "%" + strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(word) + "%"
		where.add(`LOWER(id || ' ' || text || ' ' || test || ' ' || file || ' ' || type || ' ' || last_check) LIKE LOWER(?) ESCAPE '\'`, pattern)
	}
	if filter.Flaky {
		where.add("flaky_run <> ''")
	}
	order := " ORDER BY last_seen_at DESC, id"
	if filter.Sort == finding.ByCount {
		order = " ORDER BY seen_count DESC, last_seen_at DESC, id"
	}
	if order += limit(filter.Limit); filter.Limit > 0 && filter.Offset > 0 {
		order += " OFFSET " + strconv.Itoa(filter.Offset)
	}
	records, err := selectAll(ctx, q, recordFields, `SELECT `+recordColumns+` FROM `+table+where.String()+order, where.args...)
	for i := range records {
		records[i].Flaky = records[i].FlakyRun != ""
	}
	return records, err
}

func (r Repo) sightings() *conditions {
	where := &conditions{}
	where.equal("repo", r.Name)
	where.equal("repo_id", r.ID)
	return where
}

// Sightings returns where a signature was seen, the last first.
func (q Queries) Sightings(ctx context.Context, repo Repo, signatureID string, most int) ([]finding.Sighting, error) {
	where := repo.sightings()
	where.equal("signature_id", signatureID)
	return selectAll(ctx, q, func(s *finding.Sighting) []any {
		return []any{&s.Source, &s.Repo, &s.RepoID, &s.Check, &s.Place, micros{&s.At}}
	}, `SELECT source, repo, repo_id, check_name, place, seen_at FROM sightings`+where.String()+
		` ORDER BY seen_at DESC`+limit(most), where.args...)
}

// SightedRepos lists the names of the repositories that failures were seen in, those on GitHub too.
func (q Queries) SightedRepos(ctx context.Context) ([]string, error) {
	return selectAll(ctx, q, column[string], `SELECT DISTINCT repo FROM sightings WHERE repo <> '' ORDER BY repo`)
}

// Burst counts a signature's sightings in a quarter of an hour. Days begin with one in every time zone.
type Burst struct {
	SignatureID string
	At          time.Time
	Count       int
}

// Bursts returns those of some signatures since a time.
func (q Queries) Bursts(ctx context.Context, repo Repo, signatureIDs []string, since time.Time) ([]Burst, error) {
	if len(signatureIDs) == 0 {
		return nil, nil
	}
	where, quarter := repo.sightings(), strconv.FormatInt((15*time.Minute).Microseconds(), 10)
	where.add("seen_at >= ?", at(since))
	where.in("signature_id", signatureIDs)
	return selectAll(ctx, q, func(b *Burst) []any { return []any{&b.SignatureID, micros{&b.At}, &b.Count} },
		`SELECT signature_id, seen_at - seen_at % `+quarter+`, COUNT(*) FROM sightings`+where.String()+` GROUP BY 1, 2`,
		where.args...)
}
