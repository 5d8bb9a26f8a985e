package githubfake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem"
	"actiond/internal/forge/workflow"
	"actiond/internal/sys/environ"
)

// Stamped formats text as GitHub stores a log: a byte order mark, then a time on every line.
func Stamped(text string) string {
	var log strings.Builder
	log.WriteString("\ufeff")
	at := time.Now().UTC().Format("2006-01-02T15:04:05.0000000Z ")
	for line := range strings.Lines(text) {
		log.WriteString(at + line)
	}
	return log.String()
}

// startRuns starts every workflow that has the trigger, or only the one in a file.
// Branch and path filters are not applied.
func (r *Repo) startRuns(event, branch, sha, only string) {
	s := r.server
	message := s.git(r.gitDir(), "log", "-1", "--format=%B", sha)
	if only == "" && slices.ContainsFunc([]string{"[skip ci]", "[ci skip]", "[no ci]", "[skip actions]", "[actions skip]", "skip-checks: true"},
		func(marker string) bool { return strings.Contains(message, marker) }) {
		return
	}
	tested := sha
	if event == "pull_request" {
		tested = r.testMerge(branch, sha)
	}
	for file := range strings.SplitSeq(s.git(r.gitDir(), "ls-tree", "-z", "--name-only", tested, ".github/workflows/"), "\x00") {
		if path.Ext(file) != ".yml" && path.Ext(file) != ".yaml" || only != "" && path.Base(file) != only {
			continue
		}
		spec := Run{Workflow: path.Base(file), Name: file, Branch: branch, SHA: sha, Event: event, tested: tested}
		parsed, err := workflow.Parse(file, []byte(s.git(r.gitDir(), "cat-file", "blob", tested+":"+file)))
		if err != nil {
			spec.Conclusion = "startup_failure"
			r.AddRun(spec)
		} else if slices.Contains(parsed.Events(), event) {
			spec.Name = parsed.Name()
			run := r.AddRun(spec)
			s.update(func() { run.execute = func() { run.runJobs(parsed) } })
			s.work.Go(run.execute)
		}
	}
}

// runJobs runs the jobs in the order of the file. A matrix always fails fast; `needs` is not applied.
func (h *RunHandle) runJobs(parsed *workflow.Workflow) {
	var jobs []JobSpec
	conclusion := "success"
	for _, id := range parsed.JobIDs() {
		plans, err := parsed.Plans(id, workflow.Origin{Repository: h.repo.fullName, SHA: h.spec.tested,
			Ref: "refs/heads/" + h.spec.Branch})
		if err != nil {
			h.Finish("startup_failure")
			return
		}
		failed := false
		for _, plan := range plans {
			job := JobSpec{Name: plan.Name, Conclusion: "cancelled"}
			if !failed {
				job = h.runJob(plan)
			}
			if failed = job.Conclusion != "success"; failed && conclusion != "failure" && !plan.Terms().Tolerated {
				conclusion = job.Conclusion
			}
			jobs = append(jobs, job)
		}
	}
	h.Finish(conclusion, jobs...)
}

func (h *RunHandle) runJob(plan *workflow.Plan) JobSpec {
	s := h.repo.server
	var log bytes.Buffer
	host := workflow.Host{
		Workspace: s.tempDir(), Temp: s.tempDir(), Log: &log, Env: ecosystem.Standard(environ.Parse(os.Environ())).List(),
		Exec: func(ctx context.Context, command workflow.Command) (int, error) {
			cmd := exec.CommandContext(ctx, command.Argv[0], command.Argv[1:]...)
			cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = command.Dir, command.Env, &log, &log, time.Second
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
			err := cmd.Run()
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				return exit.ExitCode(), nil
			}
			return 0, err
		},
	}
	s.git(host.Workspace, "clone", "--quiet", "--no-checkout", h.repo.gitDir(), ".")
	s.git(host.Workspace, "checkout", "--quiet", h.spec.tested)
	fmt.Fprintf(&log, "Complete job name: %s\n", plan.Name)
	result, err := plan.Run(s.ctx, host)

	job := JobSpec{Name: plan.Name, Conclusion: "success"}
	switch {
	case err != nil:
		job.Conclusion = "failure"
		fmt.Fprintf(&log, "##[error]%v\n", err)
	case result.TimedOut:
		job.Conclusion = "cancelled" // never timed_out
	case result.Verification == verdict.Fail:
		job.Conclusion = "failure"
	}
	for _, step := range result.Steps {
		job.Steps = append(job.Steps, Step(step))
	}
	for line := range strings.Lines(log.String()) {
		if message, ok := strings.CutPrefix(line, "##[error]"); ok {
			job.Annotations = append(job.Annotations, Annotation{Message: strings.TrimSpace(message)})
		}
	}
	job.Log = Stamped(log.String() + "Post job cleanup.\nCleaning up orphan processes\n")
	return job
}

func (s *Server) tempDir() string {
	dir, err := os.MkdirTemp(s.root, ".job")
	if err != nil {
		s.tb.Error(err)
		return s.root
	}
	return dir
}
