// Package proc runs commands so that none of their processes outlives them.
//
// Each command runs under a supervisor: a copy of this program that adopts the
// command's orphans and ends them, also when its owner dies. Supervisors are
// reused, because starting one costs more than a trivial command.
package proc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"actiond/internal/sys/observe"
	"actiond/internal/sys/world"
)

const idleLifetime = time.Minute

// Command is a process to run, with no terminal.
type Command struct {
	Argv   []string // the first is the program's path
	Dir    string
	Env    []string
	Stdin  []byte    // without it the input is /dev/null
	Stdout io.Writer // also gets stderr, in order, when Stderr is nil
	Stderr io.Writer
	Limits world.Limits
	Hold   *os.File // kept open until the last process is gone
	Idle   bool     // it gets only the processor time that nothing else wants

	// Observer, if not nil, sees what the command does, where the system allows that.
	// A command that this disturbs is stopped.
	Observer *observe.Observer
}

// Exit is how a command ended.
type Exit struct {
	Code    int    `json:"code"`              // 128 plus the number after a signal
	Signal  string `json:"signal,omitempty"`  // the signal that ended it
	Stopped bool   `json:"stopped,omitempty"` // it was still running when the context ended
}

// Pool runs commands. It is safe for concurrent use.
type Pool struct {
	mu   sync.Mutex
	idle []*supervisor
}

type supervisor struct {
	cmd     *exec.Cmd
	conn    *net.UnixConn
	inbox   *inbox
	replies *json.Decoder
	expiry  *time.Timer
	limits  world.Limits // which it has taken on for good
}

// Run runs the command. When ctx ends it is asked to stop, then killed.
func (p *Pool) Run(ctx context.Context, command Command) (Exit, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var streams streams
	defer streams.closeAll()
	files, err := streams.open(command, cancel)
	if err != nil {
		return Exit{}, err
	}
	s, err := p.start(request{
		Argv: command.Argv, Dir: command.Dir, Env: command.Env, Limits: command.Limits,
		Idle: command.Idle, Observed: command.Observer != nil,
	}, files)
	if err != nil {
		return Exit{}, err
	}
	streams.closeChildEnds()
	exit, err := s.await(ctx, func(listener int) (func(), error) { return command.Observer.Serve(listener, cancel) })
	if err == nil {
		p.keep(s)
	} else {
		s.close()
	}
	return exit, errors.Join(err, streams.drain())
}

// start passes over idle supervisors that have died meanwhile.
func (p *Pool) start(req request, files []*os.File) (*supervisor, error) {
	fits := func(s *supervisor) bool { return s.limits == req.Limits }
	for s := p.takeIdle(fits); s != nil; s = p.takeIdle(fits) {
		if send(s.conn, &req, files) == nil {
			return s, nil
		}
		s.close()
	}
	s, err := startSupervisor()
	if err != nil {
		return nil, fmt.Errorf("starting a supervisor: %w", err)
	}
	s.limits = req.Limits
	if err := send(s.conn, &req, files); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *supervisor) await(ctx context.Context, observe func(listener int) (stop func(), _ error)) (Exit, error) {
	stopSent := make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(stopSent)
		_ = send(s.conn, nil, nil) // a failure shows as a missing reply
	})
	defer func() {
		if !unwatch() {
			<-stopSent // or it could stop the supervisor's next command
		}
	}()
	var answer reply
	for answer.Exit == nil && answer.Error == "" {
		if err := s.replies.Decode(&answer); err != nil {
			if answer.PID > 0 {
				_ = syscall.Kill(-answer.PID, syscall.SIGKILL)
			}
			return Exit{}, errors.New("the command's supervisor was killed")
		}
		if listener, arrived := s.inbox.takeFile(); arrived {
			stop, err := observe(listener)
			if err != nil {
				return Exit{}, fmt.Errorf("cannot observe the command: %w", err)
			}
			defer stop()
		}
	}
	if answer.Error != "" {
		return Exit{}, errors.New(answer.Error)
	}
	return *answer.Exit, nil
}

func startSupervisor() (*supervisor, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "supervisor"), os.NewFile(uintptr(pair[1]), "owner")
	defer ours.Close()
	defer theirs.Close()
	program, err := Self()
	if err != nil {
		return nil, err
	}
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: program, Args: []string{supervisorName}, Dir: "/", Env: []string{"GOMAXPROCS=1"},
		ExtraFiles: []*os.File{theirs}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		conn.Close()
		return nil, err
	}
	s := &supervisor{cmd: cmd, conn: conn.(*net.UnixConn)}
	s.inbox = &inbox{conn: s.conn}
	s.replies = json.NewDecoder(s.inbox)
	return s, nil
}

func (s *supervisor) close() {
	s.conn.Close()
	_ = s.cmd.Wait() // it has nothing more to report
}

// takeIdle returns the fitting supervisor that was used last, or nil.
func (p *Pool) takeIdle(fits func(*supervisor) bool) *supervisor {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, s := range slices.Backward(p.idle) {
		if fits(s) {
			p.idle = slices.Delete(p.idle, i, i+1)
			s.expiry.Stop()
			return s
		}
	}
	return nil
}

func (p *Pool) keep(s *supervisor) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, s)
	s.expiry = time.AfterFunc(idleLifetime, func() {
		if p.takeIdle(func(idle *supervisor) bool { return idle == s }) != nil {
			s.close()
		}
	})
}

// Close ends the idle supervisors.
func (p *Pool) Close() {
	all := func(*supervisor) bool { return true }
	for s := p.takeIdle(all); s != nil; s = p.takeIdle(all) {
		s.close()
	}
}
