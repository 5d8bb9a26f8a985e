package engine

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"actiond/internal/logs/joblog"
	"actiond/internal/store"
)

// logPoll is how soon a follower sees new output. Followers read the file by
// themselves, so a slow one can never slow a job.
const logPoll = 25 * time.Millisecond

// OpenLog reads a job's log from a byte offset. With follow, the reader goes on until the job ends.
func (e *Engine) OpenLog(ctx context.Context, id string, offset int64, follow bool) (io.ReadCloser, error) {
	entry, err := e.entry(ctx, id)
	if err != nil {
		return nil, err
	}
	follower := &logFollower{ctx: ctx, engine: e, job: entry.Job, follow: follow, path: joblog.Path(e.home.Job(entry.Job.OutputID())), offset: offset}
	follower.changes, follower.unsubscribe = e.Subscribe(entry.Run.ID)
	return follower, nil
}

// StderrMarks tells which parts of a job's log came from stderr. Only a plugin has two streams.
func (e *Engine) StderrMarks(ctx context.Context, id string) (*joblog.StderrMarks, error) {
	entry, err := e.entry(ctx, id)
	if err != nil {
		return nil, err
	}
	return joblog.NewStderrMarks(e.home.Job(entry.Job.OutputID())), nil
}

type logFollower struct {
	ctx         context.Context
	engine      *Engine
	job         store.Job
	checked     time.Time // when job was last read
	follow      bool
	path        string
	offset      int64
	file        *os.File
	changes     <-chan struct{}
	unsubscribe func()
}

func (f *logFollower) Read(p []byte) (int, error) {
	for {
		n, err := f.readFile(p)
		if !errors.Is(err, io.EOF) || !f.follow || !unfinished(f.job) {
			return n, err
		}
		if err := f.await(); err != nil {
			return 0, err
		}
	}
}

func (f *logFollower) readFile(p []byte) (n int, err error) {
	if f.file == nil {
		if f.file, err = os.Open(f.path); errors.Is(err, fs.ErrNotExist) {
			return 0, io.EOF
		} else if err != nil {
			return 0, err
		}
	}
	n, err = f.file.ReadAt(p, f.offset)
	if f.offset += int64(n); n > 0 {
		err = nil
	}
	return n, err
}

func (f *logFollower) await() (err error) {
	select {
	case <-f.ctx.Done():
		return context.Cause(f.ctx)
	case <-f.engine.ctx.Done():
		return ErrShutdown
	case <-f.changes:
	case <-time.After(logPoll):
		if time.Since(f.checked) < followPoll {
			return nil
		}
	}
	f.checked = time.Now()
	f.job, err = f.engine.store.Job(f.ctx, f.job.ID)
	return err
}

func (f *logFollower) Close() error {
	f.unsubscribe()
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}
