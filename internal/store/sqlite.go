package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"actiond/internal/sys/disk"
)

const readers = 4

func openSQLite(ctx context.Context, path string) (*Store, error) {
	// Two processes may start at once, and only one may migrate.
	lock, err := disk.Lock(ctx, path+".lock")
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	address := "file:" + (&url.URL{Path: path}).EscapedPath() + "?_pragma=busy_timeout(10000)"
	writer, writerErr := openPrepared(address + "&_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=foreign_keys(1)")
	reader, readerErr := openPrepared(address + "&_pragma=query_only(1)")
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
