package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"actiond/internal/sys/build"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
)

// The launched daemon writes Ready, or why it cannot start, to the descriptor ReadyFD.
const (
	ReadyFD = 3
	Ready   = "ready"
	// NoSocket starts the message of a daemon that was not allowed to listen.
	NoSocket = "no socket: "
)

// unreachableError means that no daemon can be had from here, as in a sandbox that forbids sockets.
type unreachableError struct{ error }

func (e unreachableError) Unwrap() error { return e.error }

// connect dials the engine that a request is for.
func (c *Client) connect(ctx context.Context, path string, patience time.Duration) (net.Conn, error) {
	if c.dial != nil {
		return c.dial(ctx)
	}
	if c.standby.takes(path) {
		return c.standby.dial(ctx)
	}
	conn, err := c.dialDaemon(ctx, patience)
	if _, unreachable := errors.AsType[unreachableError](err); unreachable && c.standby != nil {
		c.standby.unreachable.Store(true)
		return c.standby.dial(ctx)
	}
	return conn, err
}

// dialDaemon waits for patience before it starts a daemon itself.
func (c *Client) dialDaemon(ctx context.Context, patience time.Duration) (net.Conn, error) {
	socket, err := c.home.Socket()
	if err != nil {
		return nil, unreachableError{err}
	}
	began := time.Now()
	for launches := 0; ; {
		conn, err := net.Dial("unix", socket)
		switch {
		case err == nil:
			return watchedConn{conn, socket}, nil
		case errors.Is(err, os.ErrPermission):
			return nil, unreachableError{fmt.Errorf("%w; this command needs the daemon, which cannot be reached from here", err)}
		case errors.Is(err, syscall.EAGAIN) && time.Since(began) > probes*probePatience: // its queue of callers is full
			return nil, &FrozenError{}
		case time.Since(began) < patience || errors.Is(err, syscall.EAGAIN) && ctx.Err() == nil:
			time.Sleep(handoverPoll)
		case !c.start:
			return nil, ErrNotRunning
		case launches == reconnects:
			return nil, unreachableError{fmt.Errorf("the daemon started but does not answer: %w; see %s", err, c.home.DaemonLog())}
		default:
			if err := launch(ctx, c.home); err != nil {
				return nil, err
			}
			launches++
		}
	}
}

// launch starts a daemon and returns once it, or a rival that won, answers.
func launch(ctx context.Context, dir home.Dir) error {
	if err := dir.Create(); err != nil {
		return err
	}
	log, err := os.OpenFile(dir.DaemonLog(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	news, theirEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer news.Close()
	closeInheritedOnExec()
	cmd := exec.Command(build.Current().Program, "daemon", "--launched")
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = "/", log, log, []*os.File{theirEnd}
	cmd.Env = dir.DaemonEnv(environ.Parse(os.Environ())).List()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	theirEnd.Close()
	if err != nil {
		return unreachableError{fmt.Errorf("cannot start the daemon: %w", err)}
	}
	go cmd.Wait() //nolint:errcheck // only so that a long-lived client collects no zombies
	defer context.AfterFunc(ctx, func() { news.Close() })()
	switch message, _ := io.ReadAll(news); {
	case string(message) == Ready:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case len(message) == 0:
		return fmt.Errorf("the daemon died while starting; see %s", dir.DaemonLog())
	case strings.HasPrefix(string(message), NoSocket):
		return unreachableError{fmt.Errorf("cannot start the daemon: %s", message)}
	default:
		return fmt.Errorf("cannot start the daemon: %s", message)
	}
}

// closeInheritedOnExec keeps our caller's pipes and locks out of the daemon,
// which would hold them open long after we have exited.
func closeInheritedOnExec() {
	const commonDescriptors = 256
	for fd := ReadyFD; fd < commonDescriptors; fd++ {
		syscall.CloseOnExec(fd)
	}
}
