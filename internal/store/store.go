// Package store keeps runs, jobs, passes and the ledger in SQL. Its statements
// use only what SQLite and PostgreSQL share.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Store is the database.
type Store struct {
	Queries
	writer, reader *sql.DB
	postgres       bool
}

// Open opens the database at a postgres:// URL, or the SQLite file at an
// absolute path. It creates and upgrades the tables as needed.
func Open(ctx context.Context, address string) (*Store, error) {
	if filepath.IsAbs(address) {
		return openSQLite(ctx, address)
	}
	return openPostgres(ctx, address)
}

// IsPostgres tells the queue which of its drivers fits DB.
func (s *Store) IsPostgres() bool { return s.postgres }

// Queries reads, from the store or within a transaction.
type Queries struct {
	db interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
}

// Tx is a transaction that may write.
type Tx struct {
	Queries
	SQL *sql.Tx
}

// DB returns the connections that may write, for the queue to share.
func (s *Store) DB() *sql.DB { return s.writer }

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close()) }

// Write commits all that change does, or none of it. While the database server
// is away it waits, and may then call change again.
func (s *Store) Write(ctx context.Context, change func(Tx) error) error {
	var tx *sql.Tx
	err := throughOutage(ctx, func() (err error) {
		// Interrupting a statement would cost the connection, and writes are brief.
		if tx, err = s.writer.BeginTx(context.WithoutCancel(ctx), nil); err != nil {
			return err
		}
		if err = change(Tx{Queries: Queries{tx}, SQL: tx}); err != nil {
			_ = tx.Rollback() // the cause matters more
		}
		return err
	})
	if err == nil {
		err = tx.Commit() // never repeated, as it may have taken effect
	}
	return explain(err)
}

func (t Tx) exec(ctx context.Context, query string, args ...any) error {
	_, err := t.SQL.ExecContext(context.WithoutCancel(ctx), query, storable(args)...)
	return err
}

// changes is exec that tells whether it has changed a row.
func (t Tx) changes(ctx context.Context, query string, args ...any) (bool, error) {
	result, err := t.SQL.ExecContext(context.WithoutCancel(ctx), query, storable(args)...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// selectAll scans each row into the fields that targets names.
func selectAll[T any](ctx context.Context, q Queries, targets func(*T) []any, query string, args ...any) (records []T, err error) {
	read := func() error {
		records, err = scanAll(ctx, q, targets, query, storable(args))
		return err
	}
	if _, inTx := q.db.(*sql.Tx); inTx {
		err = read()
	} else {
		err = throughOutage(ctx, read)
	}
	return records, explain(err)
}

// column and documentColumn are the targets for rows of one value.
func column[T any](value *T) []any         { return []any{value} }
func documentColumn[T any](value *T) []any { return []any{document{value}} }

// selectInto scans one row, if there is one, into the targets.
func (q Queries) selectInto(ctx context.Context, targets []any, query string, args ...any) error {
	_, err := selectAll(ctx, q, func(*struct{}) []any { return targets }, query, args...)
	return err
}

// storable mends the text that PostgreSQL refuses, such as a branch name in Latin-1.
func storable(args []any) []any {
	for i, arg := range args {
		text, ok := arg.(string)
		if pointer, isPointer := arg.(*string); isPointer {
			text, ok = *pointer, true
		}
		if ok {
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "")
		}
	}
	return args
}

func scanAll[T any](ctx context.Context, q Queries, targets func(*T) []any, query string, args []any) ([]T, error) {
	rows, err := q.db.QueryContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var records []T
	for rows.Next() {
		var record T
		if err := rows.Scan(targets(&record)...); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, rows.Err()
}

// conditions builds a WHERE clause whose values travel as arguments.
type conditions struct {
	clauses []string
	args    []any
}

// add appends a clause, with a "?" for each value.
func (c *conditions) add(clause string, values ...any) {
	for _, value := range values {
		c.args = append(c.args, value)
		clause = strings.Replace(clause, "?", "$"+strconv.Itoa(len(c.args)), 1)
	}
	c.clauses = append(c.clauses, clause)
}

// equal adds a comparison unless value is empty.
func (c *conditions) equal(column, value string) {
	if value != "" {
		c.add(column+" = ?", value)
	}
}

func (c *conditions) in(column string, values []string) {
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value
	}
	c.add(column+" IN (?"+strings.Repeat(", ?", len(values)-1)+")", args...)
}

func (c *conditions) String() string {
	if len(c.clauses) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.clauses, " AND ")
}

func limit(n int) string {
	if n <= 0 {
		return ""
	}
	return " LIMIT " + strconv.Itoa(n)
}

// micros stores a time as Unix microseconds, and the zero time as 0.
type micros struct{ time *time.Time }

func at(t time.Time) micros { return micros{&t} }

func (m micros) Value() (driver.Value, error) {
	if m.time.IsZero() {
		return int64(0), nil
	}
	return m.time.UnixMicro(), nil
}

func (m micros) Scan(source any) error {
	var value sql.NullInt64
	err := value.Scan(source)
	if value.Int64 != 0 {
		*m.time = time.UnixMicro(value.Int64).UTC()
	}
	return err
}

// document stores a value as JSON text.
type document struct{ value any }

func (d document) Value() (driver.Value, error) {
	content, err := json.Marshal(d.value)
	return string(content), err
}

func (d document) Scan(source any) error {
	text, ok := source.(string)
	if !ok {
		return fmt.Errorf("expected JSON text, not %T", source)
	}
	return json.Unmarshal([]byte(text), d.value)
}
