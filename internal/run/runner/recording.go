package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"actiond/internal/core/memo"
	"actiond/internal/core/testrun"
	"actiond/internal/core/unit"
	"actiond/internal/ecosystem"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/logs/joblog"
	"actiond/internal/logs/redact"
	"actiond/internal/logs/testlog"
	"actiond/internal/run/units"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// recording takes a command's output: masked into the log, and through a reader into the results of its tests.
type recording struct {
	*reading.Reader
	log    *joblog.Writer
	masked io.WriteCloser
	cases  *testlog.Writer

	mask func(string) string

	reports                *os.File // nil unless a reporter was offered
	catchUp, stopFollowing func()
	stopServing            func() // nil unless units were offered
	appended               []byte // the logs of shares that other workers have run

	limit        atomic.Pointer[context.Context] // of the command's time
	hasFailed    atomic.Bool                     // a test or a unit has, before the command was stopped
	passedInTime atomic.Int64
	alarm        *alarm
}

// record starts the task's recording. The watchers see what the log gets, unmasked.
func (t Task) record(ctx context.Context, watchers ...io.Writer) *recording {
	r := &recording{log: joblog.NewWriter(t.OutputDir)}
	secrets := redact.NewSecrets(t.Secrets)
	r.masked = secrets.Writer(r.log)
	root := sync.OnceValue(func() *strings.Replacer {
		resolved := disk.Resolved(t.Root)
		return strings.NewReplacer("file://"+resolved+"/", "", resolved+"/", "", t.Root+"/", "")
	})
	r.cases = testlog.NewWriter(t.OutputDir, func(text string) string { return secrets.Mask(root().Replace(text)) })
	r.mask, r.alarm = secrets.Mask, newAlarm(t.OnFailure, r.flush)
	r.limit.Store(&ctx)
	r.Reader = ecosystem.NewReader(t.Reader, io.MultiWriter(append(watchers, r.masked)...), func(c testrun.Case) {
		if ctx.Err() != nil && c.Outcome == testrun.Failed {
			return // it fails because we have stopped it
		}
		c.Reused = t.Units.HasReused(c)
		r.cases.Add(c)
		switch c.Outcome {
		case testrun.Failed:
			r.fail()
		case testrun.Passed:
			r.passedInTime.Add(1)
		}
	})
	return r
}

// flush lets readers see the tests that have ended. A unit's failure may be told before its cases are heard.
func (r *recording) flush() {
	if r.catchUp != nil {
		r.catchUp()
	}
	r.cases.Flush()
}

func (r *recording) fail() {
	if (*r.limit.Load()).Err() == nil {
		r.hasFailed.Store(true)
		r.alarm.ring()
	}
}

// offerUnits lets the command's runners ask which units to run.
func (r *recording) offerUnits(t Task, env environ.Env) (err error) {
	if r.stopServing == nil {
		env[unit.Variable] = filepath.Join(t.Scratch, rand.Text())
		r.stopServing, err = t.Units.Serve(env[unit.Variable], units.Listener{
			Case: r.Cases.Add, Failed: r.fail, Mask: r.mask, Flush: r.flush,
			Append: func(log []byte) { r.appended = append(r.appended, log...) },
		})
	}
	return err
}

// expectReports gives reporters a file to append to, and follows it.
func (r *recording) expectReports(t Task, env environ.Env) (err error) {
	if r.reports != nil {
		return nil
	}
	name := "tests-" + memo.Key(t.Name)[:12]
	if err := t.lend(name, nil); err != nil {
		return err
	}
	env[spec.TestsVariable] = filepath.Join(t.supportDir(), name)
	if r.reports, err = os.OpenInRoot(t.Root, filepath.Join(SupportFolder, name)); err == nil {
		r.catchUp, r.stopFollowing = r.Cases.Follow(r.reports)
	}
	return err
}

// stop ends the output. Cases may still come from the artifacts, until close.
func (r *recording) stop() error {
	r.alarm.stop()
	if r.reports != nil {
		r.stopFollowing()
		r.reports.Close()
	}
	if r.stopServing != nil {
		r.stopServing()
	}
	unread := r.Close()
	_, unwritten := r.masked.Write(r.appended)
	return errors.Join(unread, unwritten, r.masked.Close(), r.log.Close())
}

// conclude reads the reports among the artifacts, and says what it all means.
func (r *recording) conclude(end reading.Ending) (reading.Reading, error) {
	read := r.Conclude(end)
	if err := r.cases.Close(); err != nil {
		return read, fmt.Errorf("cannot store the results of its tests: %w", err)
	}
	return read, nil
}
