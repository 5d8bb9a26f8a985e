package runner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"actiond/internal/core/memo"
	"actiond/internal/ecosystem"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/logs/joblog"
	"actiond/internal/logs/redact"
	"actiond/internal/logs/testlog"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// recording takes a command's output: masked into the log, and through a reader into the results of its tests.
type recording struct {
	*reading.Reader
	log    *joblog.Writer
	masked io.WriteCloser
	cases  *testlog.Writer

	reports       *os.File // nil unless a reporter was offered
	stopFollowing func()
}

// record starts the task's recording. The watchers see what the log gets, unmasked.
func (t Task) record(watchers ...io.Writer) *recording {
	r := &recording{log: joblog.NewWriter(t.OutputDir)}
	secrets := redact.NewSecrets(t.Secrets)
	r.masked = secrets.Writer(r.log)
	root := sync.OnceValue(func() *strings.Replacer {
		resolved := disk.Resolved(t.Root)
		return strings.NewReplacer("file://"+resolved+"/", "", resolved+"/", "", t.Root+"/", "")
	})
	r.cases = testlog.NewWriter(t.OutputDir, func(text string) string { return secrets.Mask(root().Replace(text)) })
	r.Reader = ecosystem.NewReader(t.Reader, io.MultiWriter(append(watchers, r.masked)...), r.cases.Add)
	return r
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
	if r.reports, err = os.OpenInRoot(t.Root, filepath.Join(supportFolder, name)); err == nil {
		r.stopFollowing = r.Cases.Follow(r.reports)
	}
	return err
}

// stop ends the output. Cases may still come from the artifacts, until close.
func (r *recording) stop() error {
	if r.reports != nil {
		r.stopFollowing()
		r.reports.Close()
	}
	return errors.Join(r.Close(), r.masked.Close(), r.log.Close())
}

// conclude reads the reports among the artifacts, and says what it all means.
func (r *recording) conclude(end reading.Ending) (reading.Reading, error) {
	read := r.Conclude(end)
	if err := r.cases.Close(); err != nil {
		return read, fmt.Errorf("cannot store the results of its tests: %w", err)
	}
	return read, nil
}
