package fleet

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// ErrLost means that the other end died, fell silent or broke the protocol.
var ErrLost = errors.New("the connection was lost")

// link carries messages both ways, and closes itself when the other end falls silent.
type link struct {
	ctx   context.Context // ends when the link does
	end   context.CancelCauseFunc
	inbox chan message
	loops sync.WaitGroup

	writing sync.Mutex
	encoder *json.Encoder
}

func newLink(conn io.ReadWriteCloser, patience time.Duration) *link {
	l := &link{inbox: make(chan message), encoder: json.NewEncoder(conn)}
	l.ctx, l.end = context.WithCancelCause(context.Background())
	l.loops.Go(func() { l.read(conn, patience) })
	l.loops.Go(l.ping)
	l.loops.Go(func() {
		<-l.ctx.Done()
		conn.Close()
	})
	return l
}

// fail ends the link, and returns the first reason why it ended.
func (l *link) fail(format string, args ...any) error {
	l.end(fmt.Errorf("%w: %s", ErrLost, fmt.Sprintf(format, args...)))
	return context.Cause(l.ctx)
}

func (l *link) close() {
	_ = l.fail("closed")
	l.loops.Wait()
}

func (l *link) read(conn io.Reader, patience time.Duration) {
	silence := time.AfterFunc(patience, func() { _ = l.fail("nothing heard for %s", patience) })
	defer silence.Stop()
	lines := bufio.NewScanner(conn)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		silence.Stop() // our own slowness is not their silence
		var received message
		if err := json.Unmarshal(lines.Bytes(), &received); err != nil {
			_ = l.fail("unreadable message: %v", err)
			return
		}
		if received.Kind != kindPing {
			select {
			case l.inbox <- received:
			case <-l.ctx.Done():
			}
		}
		silence.Reset(patience)
	}
	_ = l.fail("%v", cmp.Or(lines.Err(), errors.New("the other end closed it")))
}

func (l *link) ping() {
	ticker := time.NewTicker(pingInterval)
	defer ticker.Stop()
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-ticker.C:
			l.send(message{Kind: kindPing})
		}
	}
}

// send reports no error: a failure ends the link, which the next receive tells.
func (l *link) send(m message) {
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.encoder.Encode(m); err != nil {
		_ = l.fail("%v", err)
	}
}

func (l *link) receive() (message, error) {
	select {
	case received := <-l.inbox:
		return received, nil
	case <-l.ctx.Done():
		return message{}, context.Cause(l.ctx)
	}
}
