package joblog

import (
	"io"
	"sync"
)

// Shared lets several streams write to one log at once.
func Shared(log io.Writer) io.Writer { return &shared{log: log} }

type shared struct {
	mu  sync.Mutex
	log io.Writer
}

func (s *shared) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}
