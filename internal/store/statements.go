package store

import (
	"context"
	"database/sql"
	"database/sql/driver"

	lru "github.com/hashicorp/golang-lru/v2"
	"modernc.org/sqlite"
)

const statementsKept = 128

// openPrepared opens a SQLite database whose connections keep their prepared
// statements, as pgx's do. Parsing them anew took a third of a run's time in SQL.
func openPrepared(address string) (*sql.DB, error) {
	connector, err := sqlite.NewConnector(address)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(preparingConnector{connector}), nil
}

type preparingConnector struct{ driver.Connector }

func (c preparingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	statements, err := lru.NewWithEvict(statementsKept, func(_ string, statement driver.Stmt) { statement.Close() })
	return &preparingConn{sqliteConn: conn.(sqliteConn), statements: statements}, err
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.SessionResetter
	driver.Validator
}

// preparingConn relies on each result being closed before its statement runs again.
type preparingConn struct {
	sqliteConn
	statements *lru.Cache[string, driver.Stmt]
}

func (c *preparingConn) prepared(query string) (driver.Stmt, error) {
	if statement, ok := c.statements.Get(query); ok {
		return statement, nil
	}
	statement, err := c.Prepare(query)
	if err == nil {
		c.statements.Add(query, statement)
	}
	return statement, err
}

func (c *preparingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := c.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.(driver.StmtExecContext).ExecContext(ctx, args)
}

func (c *preparingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.(driver.StmtQueryContext).QueryContext(ctx, args)
}

func (c *preparingConn) Close() error {
	c.statements.Purge()
	return c.sqliteConn.Close()
}
