package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"actiond/internal/disk"
)

//go:embed migrations/*.sql
var migrations embed.FS

const readers = 4

// Open opens the SQLite database at path, creating and upgrading it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	// Two processes may start at once, and only one may migrate.
	lock, err := disk.Lock(ctx, path+".lock")
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	address := "file:" + (&url.URL{Path: path}).EscapedPath() + "?_pragma=busy_timeout(10000)"
	writer, writerErr := sql.Open("sqlite", address+"&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=foreign_keys(1)")
	reader, readerErr := sql.Open("sqlite", address+"&_pragma=query_only(1)")
	if err := errors.Join(writerErr, readerErr); err != nil {
		return nil, err
	}
	writer.SetMaxOpenConns(1)
	reader.SetMaxOpenConns(readers)
	reader.SetMaxIdleConns(readers)
	store := &Store{Queries: Queries{reader}, writer: writer, reader: reader}
	if err := migrate(ctx, goose.DialectSQLite3, writer); err != nil {
		store.Close()
		return nil, fmt.Errorf("opening %s: %w", path, explain(err))
	}
	return store, nil
}

func migrate(ctx context.Context, dialect goose.Dialect, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("a newer actiond wrote this database (schema %d; this one knows %d); upgrade actiond", stored, known)
	}
	if err == nil && stored < known {
		_, err = provider.Up(ctx)
	}
	return err
}

// explain adds the remedy to the errors that a user can mend.
func explain(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch failure.Code() & 0xff { // the upper bits are the extended code
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN:
		return fmt.Errorf("%w; the disk may be full: free some space and try again", err)
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return fmt.Errorf("%w; the database is damaged and was left as it is: restore a backup, or move it away to start afresh", err)
	}
	return err
}
