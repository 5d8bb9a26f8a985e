package console

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"actiond/internal/sys/disk"
)

const (
	sessionLife = 30 * 24 * time.Hour
	maxSessions = 200 // a further one ends the oldest
)

// session is a signed-in browser. Its key is kept only as a digest, so the file signs nobody in.
type session struct {
	Digest string    `json:"digest"`
	Began  time.Time `json:"began"`
}

func (s session) expired() bool { return time.Since(s.Began) >= sessionLife }

type sessionFile struct {
	Seal     string    `json:"seal"` // tells which token they began under
	Sessions []session `json:"sessions"`
}

// sessions are the open ones, the oldest first. They are in a file too, and so survive a restart.
type sessions struct {
	signer
	path string

	mu   sync.Mutex
	open []session
}

// loadSessions signs everyone out if the file is missing, damaged or of another token.
func loadSessions(path, token string) *sessions {
	s := &sessions{signer: signer(token), path: path}
	var file sessionFile
	content, err := os.ReadFile(path)
	if err == nil && json.Unmarshal(content, &file) == nil && file.Seal == s.sign(forFile, "") {
		s.open = file.Sessions
	} else if err == nil {
		os.Remove(path) // or going back to the old token would revive them
	}
	return s
}

func (s *sessions) isOpen(key string) bool {
	digest := s.sign(forKey, key)
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.open, func(open session) bool { return same(open.Digest, digest) && !open.expired() })
}

// begin ends the session that the browser had, if any, and returns the key of a new one.
func (s *sessions) begin(formerKey string) (key string, err error) {
	key = rand.Text()
	return key, s.replace(formerKey, session{Digest: s.sign(forKey, key), Began: time.Now()})
}

func (s *sessions) end(key string) error {
	if !s.isOpen(key) {
		return nil
	}
	return s.replace(key)
}

// replace changes nothing unless the file has taken the change.
func (s *sessions) replace(key string, with ...session) error {
	digest := s.sign(forKey, key)
	s.mu.Lock()
	defer s.mu.Unlock()
	open := slices.DeleteFunc(slices.Concat(s.open, with), func(old session) bool {
		return old.Digest == digest || old.expired()
	})
	open = open[max(0, len(open)-maxSessions):]
	content, err := json.Marshal(sessionFile{Seal: s.sign(forFile, ""), Sessions: open})
	if err == nil {
		err = disk.Replace(s.path, content, 0o600)
	}
	if err != nil {
		return fmt.Errorf("the console's sessions cannot be saved: %w", err)
	}
	s.open = open
	return nil
}
