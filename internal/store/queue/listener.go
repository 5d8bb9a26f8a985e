package queue

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/riverqueue/river/riverdriver"
)

// insertTopic and its payload are River's own, and not a stable interface. A
// test fails if they change.
const insertTopic = "river_insert"

// wakingDriver replaces River's listeners; the one for SQLite polls a table
// every 50 ms. Only this process works the queue, so it can wake itself.
type wakingDriver struct {
	riverdriver.Driver[*sql.Tx]
	listener wakeListener
	placing  *placing
}

func (d wakingDriver) GetExecutor() riverdriver.Executor {
	return claimingExecutor{d.Driver.GetExecutor(), d.placing}
}

func (wakingDriver) SupportsListener() bool { return true }

func (d wakingDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return d.listener
}

// wakeListener hears of the kinds that have new tasks.
type wakeListener chan Kind

func (l wakeListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case kind := <-l:
		return &riverdriver.Notification{Topic: insertTopic, Payload: fmt.Sprintf(`{"queue":%q}`, kind)}, nil
	}
}

func (wakeListener) Close(context.Context) error            { return nil }
func (wakeListener) Connect(context.Context) error          { return nil }
func (wakeListener) Listen(context.Context, string) error   { return nil }
func (wakeListener) Unlisten(context.Context, string) error { return nil }
func (wakeListener) Ping(context.Context) error             { return nil }
func (wakeListener) Schema() string                         { return "" }
func (wakeListener) SetAfterConnectExec(string)             {}
