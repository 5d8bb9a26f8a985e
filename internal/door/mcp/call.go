package mcp

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

// heartbeat keeps the clients waiting that restart their clock on progress.
const heartbeat = 5 * time.Second

// call is one use of a tool.
type call struct {
	*Server
	ctx      context.Context
	meta     map[string]any
	started  time.Time
	wait     time.Duration
	base     string            // the revision that its run is compared with, if any
	progress func(verdict.Run) // nil unless the client asked for it
}

// The parameters that several tools share.
type (
	none    struct{}
	located struct {
		Path string `json:"path,omitempty" jsonschema:"The repository. Default: the current one"`
	}
	timed struct {
		Timeout float64 `json:"timeout,omitempty" min:"0" max:"86400" jsonschema:"Seconds. Default 45, then running: true"`
	}
	identified struct {
		ID string `json:"id" jsonschema:"A job's or run's id, or its start"`
	}
)

// deadline is when the call must answer.
func (c *call) deadline(in timed) time.Time {
	wait := c.wait
	if in.Timeout > 0 {
		wait = time.Duration(in.Timeout * float64(time.Second))
	}
	return c.started.Add(wait)
}

func (c *call) patience(in timed) (context.Context, context.CancelFunc) {
	return context.WithDeadline(c.ctx, c.deadline(in))
}

// await returns the verdict on a run or a job or, when time is up, its state.
func (c *call) await(id string, in timed) (verdict.Run, error) {
	patience, cancel := c.patience(in)
	defer cancel()
	how := client.Follow{Env: c.Env, Progress: c.progress, Live: c.progress != nil, Base: c.base}
	run, err := c.Client.Wait(patience, id, how)
	if err != nil && patience.Err() != nil {
		run, err = route.GetRun.Call(c.ctx, c.Client, id)
		run.Running = run.Running || c.base != "" // the base's run goes on
	}
	return run, err
}

// announceProgress sends each change, and a heartbeat, until its result is called.
func (c *call) announceProgress(request *sdk.CallToolRequest) (stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(c.ctx)
	news := make(chan string)
	c.progress = func(run verdict.Run) {
		select {
		case news <- "run " + phrase.ShortID(run.RunID) + ": " + run.Summary:
		case <-ctx.Done():
		}
	}
	var sender sync.WaitGroup
	sender.Go(func() {
		ticker := time.NewTicker(heartbeat)
		defer ticker.Stop()
		for notice := (sdk.ProgressNotificationParams{ProgressToken: token, Message: "working"}); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			case message := <-news:
				if message == notice.Message {
					continue
				}
				notice.Message = message
			}
			notice.Progress++
			_ = request.Session.NotifyProgress(c.ctx, new(notice)) // the result matters, not this
		}
	})
	return func() { cancel(); sender.Wait() }
}

// place is the folder that a call is about.
type place struct {
	Path   string `json:"resolved_path,omitempty"`
	Source string `json:"path_source,omitempty"`
}

func (c *call) locate(in located) (place, error) {
	found := place{in.Path, "args.path"}
	for _, key := range []string{"cwd", "path", "workspace"} {
		if path, _ := c.meta[key].(string); found.Path == "" {
			found = place{path, "meta." + key}
		}
	}
	if found.Path == "" {
		found = place{c.Dir, "server.cwd"}
	}
	if rest, ok := strings.CutPrefix(found.Path+"/", "~/"); ok && c.env["HOME"] != "" {
		found.Path = filepath.Join(c.env["HOME"], rest)
	}
	if !filepath.IsAbs(found.Path) && c.Dir == "" {
		return found, fault.New(fault.Usage, "give path, the absolute path of the repository: this server has no current folder")
	} else if !filepath.IsAbs(found.Path) {
		found.Path = filepath.Join(c.Dir, found.Path)
	}
	if !disk.StampOf(found.Path).IsDir() {
		return found, fault.New(fault.Usage, "%.200q is not a folder; give the repository's folder as path", found.Path)
	}
	return found, nil
}

// inRepository does something in the call's folder. If that fails outside any
// repository, the remedy is the path parameter, which the engine does not know of.
func inRepository[T any](c *call, in located, do func(place) (T, error)) (result T, err error) {
	where, err := c.locate(in)
	if err != nil {
		return result, err
	}
	if result, err = do(where); fault.KindOf(err) == fault.Usage && !c.isRepository(where.Path) {
		err = fault.New(fault.Usage, "%s is not in a git repository; give a repository's folder as path, or run `git init` there", where.Path)
	}
	return result, err
}

func (c *call) isRepository(dir string) bool {
	runner, err := git.NewRunner(c.env, dir)
	if err == nil {
		_, err = git.Locate(c.ctx, runner)
	}
	return fault.KindOf(err) != fault.Usage
}

// inProjectIfAny is inRepository, but with an empty folder for a call that names none and is in none.
func inProjectIfAny[T any](c *call, in located, do func(dir string) (T, error)) (T, error) {
	if where, err := c.locate(in); in.Path == "" && (err != nil || !c.isRepository(where.Path)) {
		return do("")
	}
	return inRepository(c, in, func(where place) (T, error) { return do(where.Path) })
}
