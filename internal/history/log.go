package history

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"actiond/internal/run/engine"
	"actiond/internal/store"
)

// logPoll is how soon a follower sees new output. Followers read the file by
// themselves, so a slow one can never slow a job.
const logPoll = 25 * time.Millisecond

// OpenLog reads a job's log from a byte offset. With follow, the reader goes on until the job ends.
func (r *Reader) OpenLog(ctx context.Context, job Entry, offset int64, follow bool) io.ReadCloser {
	follower := &logFollower{ctx: ctx, reader: r, job: job.Job, follow: follow, path: job.LogPath(), offset: offset}
	follower.changes, follower.unsubscribe = r.engine.Feed.Subscribe(job.Run.ID)
	return follower
}

type logFollower struct {
	ctx         context.Context
	reader      *Reader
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
		if !errors.Is(err, io.EOF) || !f.follow || !f.job.Unfinished() {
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
	case <-f.reader.engine.Interrupted():
		return engine.ErrShutdown
	case <-f.changes:
	case <-time.After(logPoll):
		if time.Since(f.checked) < engine.FollowPoll {
			return nil
		}
	}
	f.checked = time.Now()
	f.job, err = f.reader.store.Job(f.ctx, f.job.ID)
	return err
}

func (f *logFollower) Close() error {
	f.unsubscribe()
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}
