package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"actiond/internal/core/fault"
)

const (
	connections = 12
	// outagePatience is how long a statement waits for a server that is restarting.
	outagePatience = 30 * time.Second
	outagePoll     = 100 * time.Millisecond
	// silencePatience is how long the server's machine may acknowledge nothing. The kernel would wait a quarter hour.
	silencePatience = 10 * time.Second
	// The advisory locks, each taken per schema so that installations may share a database.
	migrationLock = 1
	daemonLock    = 2
)

func openPostgres(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		// The parser's own message may quote the password.
		return nil, fault.New(fault.Usage, "the database URL is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE; escape special characters in the password")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	config.DialFunc = (&net.Dialer{
		Timeout: config.ConnectTimeout, KeepAlive: silencePatience / 2, Control: limitSilence,
	}).DialContext
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	store := &Store{Queries: Queries{db}, writer: db, reader: db, postgres: true}
	lock, err := store.lock(ctx, "SELECT true FROM pg_advisory_lock", migrationLock)
	if err == nil {
		err = migrate(ctx, goose.DialectPostgres, db)
		release(lock)
	}
	if err != nil {
		db.Close()
		return nil, fmt.Errorf("opening database %s on %s: %w", config.Database, config.Host, err)
	}
	return store, nil
}

var errTaken = errors.New("another actiond daemon uses this database; a database has one daemon, and other machines join it with `actiond worker`")

// lock takes an advisory lock, which lasts as long as the connection.
func (s *Store) lock(ctx context.Context, statement string, id int) (*sql.Conn, error) {
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return nil, err
	}
	taken := false
	if err = conn.QueryRowContext(ctx, statement+`(hashtext('actiond ' || COALESCE(current_schema(), '')), $1)`, id).Scan(&taken); err == nil && !taken {
		err = errTaken
	}
	if err != nil {
		release(conn)
		return nil, err
	}
	return conn, nil
}

// release closes the connection itself, which the pool would keep, lock and all.
func release(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

// Own makes this the database's only daemon until disown is called. If another
// takes over, which it can while the server restarts, lost is called. With
// SQLite the lock on the home has done all this already.
func (s *Store) Own(ctx context.Context, lost func(error)) (disown func(), err error) {
	if !s.postgres {
		return func() {}, nil
	}
	const try = "SELECT pg_try_advisory_lock"
	conn, err := s.lock(ctx, try, daemonLock)
	// The server takes a moment to notice that a killed daemon is gone.
	for deadline := time.Now().Add(2 * time.Second); errors.Is(err, errTaken) && time.Now().Before(deadline); {
		time.Sleep(outagePoll)
		conn, err = s.lock(ctx, try, daemonLock)
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watching sync.WaitGroup
	watching.Go(func() {
		for ctx.Err() == nil {
			if conn == nil {
				if conn, err = s.lock(ctx, try, daemonLock); errors.Is(err, errTaken) {
					lost(err)
					return
				}
			} else if conn.PingContext(ctx) != nil {
				release(conn)
				conn = nil
			}
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
		if conn != nil {
			release(conn)
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}, nil
}

// ThroughOutage is for those who use DB themselves. try must be safe to repeat.
func (*Store) ThroughOutage(ctx context.Context, try func() error) error {
	return throughOutage(ctx, try)
}

// throughOutage tries again for as long as the server seems to be restarting.
func throughOutage(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(outagePatience); ; {
		err := try()
		if err == nil || !isTransient(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(outagePoll):
		}
	}
}

func isTransient(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection lost; deadlock or serialisation failure; shutting down or starting up.
		return strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "40") || strings.HasPrefix(refusal.Code, "57P")
	}
	_, unreachable := errors.AsType[*net.OpError](err)
	return unreachable || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
