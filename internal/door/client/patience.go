package client

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"actiond/internal/sys/world"
)

const (
	// silence is how long the daemon may say nothing before we ask whether it lives.
	silence = 2 * time.Second
	// It gets several short chances, since one long one would also run out if we were the ones stopped.
	probes, probePatience = 5, 2 * time.Second
)

// FrozenError means that the daemon has its socket open but answers nothing.
type FrozenError struct {
	PID int // 0 if we cannot see its process
}

func (e *FrozenError) Error() string {
	return fmt.Sprintf("the daemon (pid %d) does not answer, as if stopped or frozen; "+
		"let it go on, or end it with `actiond stop --force`", e.PID)
}

func isFrozen(err error) bool {
	_, frozen := errors.AsType[*FrozenError](err)
	return frozen
}

// watchedConn waits for the daemon for as long as that shows signs of life.
type watchedConn struct {
	net.Conn
	socket string
}

func (c watchedConn) Read(p []byte) (int, error) {
	for {
		_ = c.SetReadDeadline(time.Now().Add(silence)) // a closed connection fails the read too
		n, err := c.Conn.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		if err := c.probe(); err != nil {
			return n, err
		}
	}
}

func (c watchedConn) Write(p []byte) (written int, err error) {
	for {
		_ = c.SetWriteDeadline(time.Now().Add(silence)) // a closed connection fails the write too
		n, err := c.Conn.Write(p[written:])
		if written += n; !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, err
		}
		if err := c.probe(); err != nil {
			return written, err
		}
	}
}

// probe fails if the daemon answers no other request either. A refusal is an answer, and so is a socket that has gone.
func (c watchedConn) probe() error {
	for range probes {
		if c.SetDeadline(time.Time{}) != nil || answers(c.socket) {
			return nil // we may have closed it ourselves
		}
	}
	return &FrozenError{PID: world.Peer(c.Conn)}
}

func answers(socket string) bool {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return true
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(probePatience))
	_, _ = io.WriteString(conn, "GET /api/health HTTP/1.0\r\n\r\n")
	_, err = conn.Read(make([]byte, 1))
	return !errors.Is(err, os.ErrDeadlineExceeded)
}
