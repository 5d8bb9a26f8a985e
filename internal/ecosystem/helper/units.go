package helper

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"actiond/internal/core/unit"
	"actiond/internal/sys/observe"
)

// Units is a runner's end of the channel that package unit describes.
type Units struct {
	Dir   string // also for the runner's own files, which go after the run
	Group string
}

// TakeUnits returns the channel, if there is one. It is not passed on: a test may start a runner of its own.
func TakeUnits() (Units, bool) {
	dir := os.Getenv(unit.Variable)
	os.Unsetenv(unit.Variable)
	return Units{Dir: dir, Group: rand.Text()[:8]}, dir != ""
}

// Enter puts this process, and those that it starts from now on, in one of the group's scopes.
func (u Units) Enter(scope string) {
	_ = syscall.Access(observe.EnterMark+strconv.Itoa(os.Getpid())+"/"+u.Group+scope, 0) // which always fails
}

// Tell sends a request that gets no reply.
func (u Units) Tell(request unit.Request) error {
	_, err := u.send(request)
	return err
}

// Call sends a request, and waits for the reply.
func (u Units) Call(request unit.Request) (*unit.Reply, error) { return u.call(request, time.Minute) }

// Await is Call for as long as the check may run.
func (u Units) Await(request unit.Request) (*unit.Reply, error) {
	return u.call(request, math.MaxInt64)
}

func (u Units) call(request unit.Request, patience time.Duration) (reply *unit.Reply, err error) {
	const poll, slowest = 500 * time.Microsecond, 25 * time.Millisecond
	path, err := u.send(request)
	for start := time.Now(); err == nil && time.Since(start) < patience; time.Sleep(min(poll+time.Since(start)/20, slowest)) {
		content, unread := os.ReadFile(path + unit.ReplySuffix)
		if !errors.Is(unread, fs.ErrNotExist) {
			err = errors.Join(unread, json.Unmarshal(content, &reply))
			break
		}
	}
	if err == nil && reply == nil {
		err = errors.New("actiond did not answer")
	}
	return reply, err
}

func (u Units) send(request unit.Request) (path string, err error) {
	name := rand.Text()
	request.Group, path = u.Group, filepath.Join(u.Dir, name)
	content, _ := json.Marshal(request) // it is plain data
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return "", err
	}
	pipe, err := os.OpenFile(filepath.Join(u.Dir, unit.Pipe), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	_, err = pipe.WriteString(name + "\n")
	return path, errors.Join(err, pipe.Close())
}
