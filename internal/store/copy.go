package store

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"actiond/internal/core/fault"
)

// rowsPerInsert stays well under PostgreSQL's 65,535 arguments.
const rowsPerInsert = 500

// CopyTo copies every row of a SQLite store into empty tables, and returns the
// number of rows by table.
func (s *Store) CopyTo(ctx context.Context, target Tx) (map[string]int, error) {
	// In the order of their creation, a table comes after those it refers to.
	tables, err := selectAll(ctx, s.Queries, column[string], `SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name NOT LIKE 'river%' AND name NOT LIKE 'goose%' AND name NOT LIKE 'sqlite%' ORDER BY rowid`)
	copied := map[string]int{}
	for i := 0; i < len(tables) && err == nil; i++ {
		copied[tables[i]], err = s.copyTable(ctx, tables[i], target)
	}
	return copied, err
}

func (s *Store) copyTable(ctx context.Context, table string, target Tx) (count int, err error) {
	present, err := selectAll(ctx, target.Queries, column[int], `SELECT 1 FROM `+table+` LIMIT 1`)
	if err != nil {
		return 0, err
	}
	if len(present) > 0 {
		return 0, fault.New(fault.Conflict, "that database already holds %s; choose an empty one", table)
	}
	rows, err := s.reader.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return 0, err
	}
	var batch []any
	for rows.Next() && err == nil {
		values, pointers := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			pointers[i] = &values[i]
		}
		err = rows.Scan(pointers...)
		batch = append(batch, values...)
		if count++; err == nil && count%rowsPerInsert == 0 {
			err, batch = insertRows(ctx, target, table, columns, batch), nil
		}
	}
	if err = cmp.Or(err, rows.Err()); err == nil && len(batch) > 0 {
		err = insertRows(ctx, target, table, columns, batch)
	}
	return count, err
}

func insertRows(ctx context.Context, target Tx, table string, columns []string, values []any) error {
	var tuples []string
	for first := 0; first < len(values); first += len(columns) {
		places := make([]string, len(columns))
		for i := range places {
			places[i] = "$" + strconv.Itoa(first+i+1)
		}
		tuples = append(tuples, "("+strings.Join(places, ", ")+")")
	}
	return target.exec(ctx, fmt.Sprintf(`INSERT INTO %s ("%s") VALUES %s`,
		table, strings.Join(columns, `", "`), strings.Join(tuples, ", ")), values...)
}
