package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// ErrTooLarge means that an object is larger than its reader allows.
var ErrTooLarge = errors.New("too large")

// ErrMissing means that the repository lacks an object.
var ErrMissing = errors.New("is missing from the repository")

const maxStructureSize = 256 << 20 // of a commit or a folder listing

// objectReader is a running `git cat-file --batch`.
type objectReader struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (r *Repo) startReader(ctx context.Context) error {
	if r.reader != nil {
		return nil
	}
	cmd := r.seesDecoded().command(context.WithoutCancel(ctx), "cat-file", "--batch")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	r.reader = &objectReader{cmd: cmd, in: in, out: bufio.NewReaderSize(out, 64<<10)}
	return nil
}

// Close ends the repository's helper process. The repository stays usable.
func (r *Repo) Close() {
	if r.reader != nil {
		_ = r.reader.cmd.Process.Kill() // it only reads, and may be blocked on an unread object
		_ = r.reader.cmd.Wait()
		r.reader = nil
	}
}

// readObjects reads many objects in one round trip.
func (r *Repo) readObjects(ctx context.Context, ids []string, limit int) (contents [][]byte, err error) {
	if err := r.startReader(ctx); err != nil {
		return nil, err
	}
	reader, asked := r.reader, make(chan struct{})
	go func() {
		defer close(asked)
		_, _ = io.WriteString(reader.in, strings.Join(ids, "\n")+"\n") // a failure shows as a missing answer
	}()
	defer func() { <-asked }()
	contents = make([][]byte, len(ids))
	for i, id := range ids {
		if contents[i], err = reader.next(limit); err != nil {
			r.Close()
			return nil, fmt.Errorf("object %s %w", id, err)
		}
	}
	return contents, nil
}

func (o *objectReader) next(limit int) ([]byte, error) {
	header, _ := o.out.ReadString('\n') // git exits on an object that a partial clone lacks
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return nil, ErrMissing
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil || size > limit {
		return nil, ErrTooLarge
	}
	content := make([]byte, size+1)
	if _, err := io.ReadFull(o.out, content); err != nil {
		return nil, fmt.Errorf("is damaged: %w", err)
	}
	return content[:size], nil
}

// Commit is a commit's header.
type Commit struct {
	ID      string `json:"id,omitempty"`
	Tree    string `json:"tree,omitempty"`
	Parent  string `json:"parent,omitempty"` // the first
	Author  string `json:"author,omitempty"`
	Subject string `json:"subject,omitempty"`
}

// Commit reads the commit with the given id.
func (r *Repo) Commit(ctx context.Context, id string) (Commit, error) {
	return r.library.commits.Load(id, func() (Commit, error) {
		contents, err := r.readObjects(ctx, []string{id}, maxStructureSize)
		if err != nil {
			return Commit{}, err
		}
		return parseCommit(id, string(contents[0])), nil
	})
}

func parseCommit(id, content string) Commit {
	header, message, _ := strings.Cut(content, "\n\n")
	subject, _, _ := strings.Cut(message, "\n")
	commit := Commit{ID: id, Subject: strings.ToValidUTF8(fmt.Sprintf("%.200s", subject), "\uFFFD")}
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); {
		case key == "tree":
			commit.Tree = strings.Clone(value)
		case key == "parent" && commit.Parent == "":
			commit.Parent = strings.Clone(value)
		case key == "author":
			name, _, _ := strings.Cut(value, " <")
			commit.Author = strings.ToValidUTF8(strings.Clone(name), "\uFFFD")
		}
	}
	return commit
}

// IsObjectID reports whether text is a full SHA-1 or SHA-256 id, and so safe to hand to git.
func IsObjectID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// Pack writes the objects that lead from those held to those wanted. Snapshots count too.
func (r *Repo) Pack(ctx context.Context, wanted, held []string, pack io.Writer) error {
	revisions := strings.Join(wanted, "\n") + "\n"
	if held = slices.DeleteFunc(slices.Clone(held), func(id string) bool { return !IsObjectID(id) }); len(held) > 0 {
		known, err := r.private.Feed(ctx, strings.Join(held, "\n")+"\n", "cat-file", "--batch-check=%(objectname)")
		if err != nil {
			return err
		}
		for id := range strings.SplitSeq(known, "\n") {
			if IsObjectID(id) { // and not "ID missing"
				revisions += "^" + id + "\n"
			}
		}
	}
	// A partial clone lacks the files of older commits.
	return r.private.Stream(ctx, strings.NewReader(revisions), pack,
		"pack-objects", "--revs", "--stdout", "--quiet", "--delta-base-offset", "--missing=allow-any")
}
