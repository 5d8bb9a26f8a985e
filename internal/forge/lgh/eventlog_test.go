package lgh

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"actiond/internal/testing/testkit"
)

func lineAt(id string, at time.Time) string {
	return fmt.Sprintf(`{"id":%q,"type":"git.push","repo":"demo.git","timestamp":%q}`+"\n", id, at.Format(time.RFC3339Nano))
}

func appendTo(t interface{ Fatal(...any) }, path, text string) {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = file.WriteString(text)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
}

func TestLogYieldsEachEventOnceThroughRotationsHalfLinesAndFailures(t *testing.T) {
	root := t.TempDir()
	testkit.Property(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(root, "")
		path := filepath.Join(dir, "events.jsonl")
		if rapid.Bool().Draw(t, "history") {
			appendTo(t, path, lineAt("history", time.Now()))
		}
		cursor, rest := End(path), ""
		var written, taken []string
		read := func(allowed int) {
			cursor, _ = ReadLog(path, cursor, func(line Line) error {
				if allowed--; allowed < 0 {
					return errors.New("the disk is full")
				}
				taken = append(taken, line.Event.ID)
				return nil
			})
		}
		for step := range rapid.IntRange(1, 20).Draw(t, "steps") {
			switch rapid.IntRange(0, 2).Draw(t, "action") {
			case 0:
				written = append(written, fmt.Sprint(step))
				line := lineAt(fmt.Sprint(step), time.Now())
				cut := rapid.IntRange(0, len(line)).Draw(t, "cut")
				appendTo(t, path, rest+line[:cut])
				rest = line[cut:]
			case 1:
				appendTo(t, path, rest)
				rest = ""
				if err := os.Rename(path, fmt.Sprintf("%s.20270102-%06d", path, step)); err != nil {
					t.Fatal(err)
				}
			default:
				read(rapid.IntRange(0, 3).Draw(t, "allowed"))
			}
		}
		appendTo(t, path, rest)
		if read(100); !slices.Equal(taken, written) {
			t.Fatalf("took %q of %q", taken, written)
		}
	})
}

func TestReplacedLogDoesNotBringHistoryBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events.jsonl")
	appendTo(t, path, lineAt("old", time.Now().Add(-time.Hour))+lineAt("new", time.Now()))
	cursor := End(path)
	cursor.Inode++
	var taken []string
	_, err := ReadLog(path, cursor, func(line Line) error {
		taken = append(taken, line.Event.ID)
		return nil
	})
	if err != nil || !slices.Equal(taken, []string{"new"}) {
		t.Fatalf("took %q, %v", taken, err)
	}
}

func FuzzReaderAccountsForEveryWholeLine(f *testing.F) {
	f.Add([]byte(lineAt("a", time.Now()) + `{"id":"b","type":"git.tag","repo":"r","payload":{"changes":{"refs/tags/v1":{"new":"1"}}}}` + "\n{\n{"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		size := int64(0)
		err := Read(bytes.NewReader(stream), func(line Line) error {
			if size += line.Size; line.Err == nil && line.Event.ID == "" {
				t.Fatal("an event without an id")
			}
			return nil
		})
		if want := int64(bytes.LastIndexByte(stream, '\n') + 1); size != want || err != nil {
			t.Fatalf("read %d bytes of %d: %v", size, want, err)
		}
	})
}

func TestAnOverlongLineIsSkippedAndALongOneRead(t *testing.T) {
	long := strings.Replace(lineAt("long", time.Now()), "{", "{"+strings.Repeat(" ", 10_000), 1)
	var got []string
	err := Read(strings.NewReader(strings.Repeat("x", maxLine)+"\n"+long), func(line Line) error {
		got = append(got, fmt.Sprint(line.Event.ID, " ", line.Size, " ", line.Err != nil))
		return nil
	})
	want := []string{fmt.Sprint(" ", maxLine+1, " true"), fmt.Sprint("long ", len(long), " false")}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
