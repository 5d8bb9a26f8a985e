package units

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"actiond/internal/core/unit"
	"actiond/internal/run/evidence"
)

// Serve answers the requests in a new folder until stop is called, which also ends the groups that were cut short.
func (s *Session) Serve(dir string, listener Listener) (stop func(), err error) {
	if err := errors.Join(os.MkdirAll(dir, 0o700), syscall.Mkfifo(filepath.Join(dir, unit.Pipe), 0o600)); err != nil {
		return nil, err
	}
	folder, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	pipe, err := folder.OpenFile(unit.Pipe, os.O_RDWR, 0)
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	s.listener = listener
	var endWaits context.CancelFunc
	s.serving, endWaits = context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for names := bufio.NewScanner(pipe); names.Scan() && names.Text() != ""; {
			s.serveOne(folder, names.Text())
		}
	}()
	return func() {
		endWaits()
		_, _ = pipe.WriteString("\n\n") // after all that the runners have written
		<-done
		pipe.Close()
		folder.Close()
		for _, g := range s.groups {
			s.end(g, unit.End{})
		}
	}, nil
}

func (s *Session) serveOne(folder *os.Root, name string) {
	var request unit.Request
	file, err := folder.Open(name)
	if err == nil {
		err = json.NewDecoder(io.LimitReader(file, evidence.MaxSize)).Decode(&request)
		file.Close()
		_ = folder.Remove(name)
	}
	var reply *unit.Reply // to a request that we cannot read, null tells a runner to do without us
	if err == nil {
		if reply = s.handle(request); reply == nil {
			return
		}
	}
	content, _ := json.Marshal(reply) // it is plain data
	if folder.WriteFile(name, content, 0o600) == nil {
		_ = folder.Rename(name, name+unit.ReplySuffix) // a runner waits only so long
	}
}
