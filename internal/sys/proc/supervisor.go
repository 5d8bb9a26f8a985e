package proc

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	supervisorName = "actiond-supervisor"
	ownerFD        = 3
	// stopGrace is the time between asking a command to stop and killing it.
	stopGrace = time.Second
)

// SuperviseIfAsked never returns in a process that a Pool started. A program
// that uses a Pool calls it first thing.
func SuperviseIfAsked() {
	if os.Args[0] != supervisorName {
		return
	}
	if supervise() != nil {
		os.Exit(1)
	}
	syscall.Exit(0) // under the race detector, os.Exit(0) would keep our owner waiting for a second
}

func supervise() error {
	file := os.NewFile(ownerFD, "owner")
	conn, err := net.FileConn(file)
	if err := errors.Join(err, file.Close(), adoptOrphans()); err != nil {
		return err
	}
	// Only the owner ends us, so that we always clean up. Handling these also
	// undoes an inherited "ignore", which commands would inherit in turn.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	requests := make(chan *request)
	go func() {
		defer close(requests)
		for {
			req, err := receive(conn.(*net.UnixConn))
			if err != nil {
				return
			}
			requests <- req
		}
	}()
	for req := range requests {
		if req == nil {
			continue // its command had just ended
		}
		if err := json.NewEncoder(conn).Encode(runCommand(req, requests, conn.(*net.UnixConn))); err != nil {
			return err
		}
	}
	return nil
}

func runCommand(req *request, stops <-chan *request, owner *net.UnixConn) reply {
	defer func() {
		for _, file := range req.files {
			syscall.Close(file)
		}
	}()
	if err := req.Limits.Adopt(); err != nil {
		return reply{Error: fmt.Sprintf("cannot take on the caller's resource limits: %v", err)}
	}
	pid, err := start(req, owner)
	if err != nil {
		return reply{Error: fmt.Sprintf("cannot start %s in %s: %v", req.Argv[0], req.Dir, err)}
	}
	_ = json.NewEncoder(owner).Encode(reply{PID: pid}) // a dead owner shows as stops closing
	ended := make(chan Exit, 1)
	go func() { ended <- awaitExit(pid) }()
	var deadline <-chan time.Time
	stopped := false
	for {
		select {
		case exit := <-ended:
			killLeftovers(pid)
			exit.Stopped = stopped
			return reply{Exit: &exit}
		case _, ownerAlive := <-stops:
			stopped, deadline = true, time.After(stopGrace)
			if !ownerAlive {
				stops, deadline = nil, time.After(0)
			}
			_ = syscall.Kill(-pid, syscall.SIGTERM)
		case <-deadline:
			_ = syscall.Kill(-pid, syscall.SIGKILL)
		}
	}
}

// awaitExit also reaps the orphans that end before the command does.
func awaitExit(pid int) Exit {
	for {
		var status syscall.WaitStatus
		switch ended, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.ECHILD):
			return Exit{Code: -1}
		case ended == pid && status.Signaled():
			return Exit{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
		case ended == pid:
			return Exit{Code: status.ExitStatus()}
		}
	}
}
