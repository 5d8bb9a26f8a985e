package proc

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
)

// drainGrace bounds the wait for output that a process out of our reach holds open.
const drainGrace = 2 * time.Second

// streams connects a command's standard files to its readers and writers.
type streams struct {
	childEnds, ownEnds []*os.File
	copies             errgroup.Group
}

// open returns stdin, stdout, stderr and the file to hold. A writer that fails calls stop.
func (s *streams) open(command Command, stop func()) ([]*os.File, error) {
	stdin, err := s.input(command.Stdin)
	if err != nil {
		return nil, err
	}
	files := []*os.File{stdin}
	for _, writer := range []io.Writer{command.Stdout, command.Stderr} {
		if writer == nil {
			files = append(files, files[len(files)-1])
			continue
		}
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		s.ownEnds, s.childEnds, files = append(s.ownEnds, r), append(s.childEnds, w), append(files, w)
		s.copies.Go(func() error {
			_, err := io.Copy(writer, r)
			if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
				return nil
			}
			stop()
			return err
		})
	}
	if command.Hold != nil {
		files = append(files, command.Hold)
	}
	return files, nil
}

func (s *streams) input(content []byte) (*os.File, error) {
	if content == nil {
		null, err := os.Open(os.DevNull)
		s.childEnds = append(s.childEnds, null)
		return null, err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.ownEnds, s.childEnds = append(s.ownEnds, w), append(s.childEnds, r)
	s.copies.Go(func() error {
		_, _ = w.Write(content) // a command need not read its input
		w.Close()
		return nil
	})
	return r, nil
}

func (s *streams) closeChildEnds() {
	for _, file := range s.childEnds {
		file.Close()
	}
}

func (s *streams) drain() error {
	for _, file := range s.ownEnds {
		_ = file.SetDeadline(time.Now().Add(drainGrace)) // fails only on a closed file
	}
	return s.copies.Wait()
}

func (s *streams) closeAll() {
	s.closeChildEnds()
	for _, file := range s.ownEnds {
		file.Close()
	}
	_ = s.copies.Wait() // drain has reported, or the command never started
}
