package daemonlog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLogIsBoundedAndReadAcrossRotations(t *testing.T) {
	path := filepath.Join(t.TempDir(), "actiond.log")
	if err := os.WriteFile(path, []byte("goroutine 1 [running]:\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	log, file := Open(path, nil)
	defer file.Close()
	log.Info("before", User.Attr())
	follower, _ := NewReader(path, Filter{})
	defer follower.Close()
	if entries, err := follower.Last(); err != nil || len(entries) != 2 || entries[0].Message != "goroutine 1 [running]:" {
		t.Fatalf("got %v, %v", entries, err)
	}
	for range maxMegabytes {
		log.Info("filler", "text", strings.Repeat("x", 1<<20))
	}
	log.With("plugin", "lint").Warn("after", User.Attr())
	if info, err := os.Stat(path); err != nil || info.Size() > 2<<20 {
		t.Fatalf("the log was not rotated: %v", err)
	}

	followed, done := 0, errors.New("done")
	err := follower.Follow(t.Context(), func(entry Entry) error {
		if followed++; entry.Message == "after" {
			return done
		}
		return nil
	})
	if !errors.Is(err, done) || followed != maxMegabytes+1 {
		t.Fatalf("followed %d lines, %v", followed, err)
	}
	users, _ := NewReader(path, Filter{Layer: User, Limit: 2})
	defer users.Close()
	entries, err := users.Last()
	if err != nil || len(entries) != 2 || fmt.Sprintln(entries[0].Message, entries[1].Level, entries[1].Fields) != "before warn map[plugin:lint]\n" {
		t.Fatalf("got %v, %v", entries, err)
	}
}
