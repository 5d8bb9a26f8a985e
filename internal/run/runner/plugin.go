package runner

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/logs/joblog"
	"actiond/internal/logs/redact"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/proc"
)

// pluginRun is one process of a plugin.
type pluginRun struct {
	Task
	out     string // the plugin writes here; only a masked copy is kept
	log     *joblog.Streams
	secrets redact.Secrets
	stdout  resultTail
	stderr  lastBytes
}

// runPlugin runs an installed plugin on the task's workspace, by the plugin protocol.
func runPlugin(ctx context.Context, procs *proc.Pool, task Task) verdict.Result {
	p := &pluginRun{Task: task, out: filepath.Join(task.OutputDir, "out"), log: joblog.NewStreams(task.OutputDir)}
	p.secrets = redact.NewSecrets(task.Secrets)
	p.stdout.mask = p.secrets.Mask
	result := p.run(ctx, procs, *task.Plugin)
	if err := errors.Join(p.log.Close(), disk.RemoveAll(p.out)); err != nil && result.Outcome == verdict.Passed {
		return verdict.Errorf("%v", err)
	}
	return result
}

func (p *pluginRun) run(ctx context.Context, procs *proc.Pool, program check.Plugin) verdict.Result {
	if !disk.StampOf(program.Dir).IsDir() {
		return verdict.Errorf("its working folder %s does not exist", program.Dir)
	}
	launch, err := p.prepare(program.Dir, nil)
	if err != nil {
		return verdict.Errorf("cannot prepare the workspace: %v", err)
	}
	env := launch.Env
	env[plugin.ArtifactVariable] = p.out
	path, found := env.LookPath(program.Argv[0], program.Dir)
	if !found {
		return verdict.Errorf("%q is not an executable program; install it, or correct the plugin's command, whose arguments belong in args\nsearched %s and PATH=%s", program.Argv[0], program.Dir, env["PATH"])
	}
	input, err := json.Marshal(plugin.Input{Event: p.Event, RepoPath: p.Root, ArtifactDir: p.out})
	if err := errors.Join(err, os.MkdirAll(p.out, 0o700)); err != nil {
		return verdict.Errorf("%v", err)
	}
	limited, cancel := context.WithTimeout(ctx, p.Command.Timeout)
	defer cancel()
	stdout, stderr := p.secrets.Writer(p.log.Stdout()), p.secrets.Writer(p.log.Stderr())
	exit, err := p.exec(limited, procs, proc.Command{
		Argv: slices.Concat([]string{path}, program.Argv[1:], []string{"--repo", p.Root, "--out", p.out}), Dir: program.Dir, Env: env.List(),
		Stdin: append(input, '\n'), Stdout: io.MultiWriter(stdout, &p.stdout), Stderr: io.MultiWriter(stderr, &p.stderr), Hold: p.Lock,
	})
	if err := errors.Join(err, stderr.Close(), stdout.Close()); err != nil {
		return verdict.Errorf("%v", err)
	}
	if exit.Stopped && ctx.Err() != nil {
		return verdict.Interrupted(ctx)
	}
	return p.conclude(judge(exit, reading.Reading{}, p.Command, p.stderr.missingProgram(), env["PATH"]))
}

// conclude lets the plugin's report add to what its exit said. It never turns a failure into anything better.
func (p *pluginRun) conclude(exited verdict.Result) verdict.Result {
	report := p.stdout.result()
	var stored []string
	var storeErr error
	if disk.LinkStampOf(p.out).IsDir() { // it may have put a link in the folder's place
		report = plugin.Graver(report, p.resultFile())
		stored, storeErr = collect(Task{Root: p.out, Artifacts: []string{"**"}, Secrets: p.Secrets, OutputDir: p.OutputDir})
	}
	result := report.Result
	result.ExitCode, result.TimedOut, result.Artifacts = exited.ExitCode, exited.TimedOut, stored
	switch {
	case exited.TimedOut, exited.Outcome != verdict.Passed && result.Outcome != verdict.Failed:
		result.Outcome, result.Reason = exited.Outcome, p.secrets.Mask(exited.Reason)
	case result.Outcome == verdict.Failed:
		fmt.Fprintf(p.log.Stderr(), "\nerror: %s\n", result.Reason) // for the diagnosis, which does not read JSON
	case storeErr != nil:
		result.Outcome, result.Reason = verdict.Error, fmt.Sprintf("cannot store its artifacts: %v", storeErr)
	default:
		result.Outcome = cmp.Or(result.Outcome, verdict.Passed)
	}
	for _, name := range report.Named {
		if !slices.ContainsFunc(stored, func(kept string) bool { return name == filepath.Join(p.out, kept) || filepath.Clean(name) == kept }) {
			result.Hints = append(result.Hints, fmt.Sprintf("The artifact %q was not kept: it is not a file inside $%s.", name, plugin.ArtifactVariable))
		}
	}
	return result
}

func tooLarge() plugin.Report {
	return plugin.Report{Result: verdict.Errorf("its result is larger than the limit of %d MB; put the bulk in an artifact", plugin.MaxResultSize>>20)}
}

func (p *pluginRun) resultFile() plugin.Report {
	path := filepath.Join(p.out, plugin.ResultFile)
	stamp := disk.LinkStampOf(path)
	if !stamp.Exists() {
		return plugin.Report{}
	}
	if stamp.Size > plugin.MaxResultSize {
		return tooLarge()
	}
	var report plugin.Report
	if stamp.IsRegular() {
		content, _ := os.ReadFile(path) // then it holds no result
		report = plugin.ParseOutput(content, p.secrets.Mask)
	}
	if report.Outcome == "" {
		report.Result = verdict.Errorf("its %s is not a file with a JSON object", plugin.ResultFile)
	}
	return report
}

// resultTail finds the result in a stdout of any length.
type resultTail struct {
	mask   func(string) string
	kept   []byte
	cut    bool
	latest plugin.Report
}

func (t *resultTail) Write(p []byte) (int, error) {
	if t.kept = append(t.kept, p...); len(t.kept) > 2*plugin.MaxResultSize {
		t.parse()
		t.kept, t.cut = t.kept[:copy(t.kept, t.kept[len(t.kept)-plugin.MaxResultSize:])], true
	}
	return len(p), nil
}

func (t *resultTail) parse() {
	if report := plugin.ParseOutput(t.kept, t.mask); report.Outcome != "" {
		t.latest = report
	}
}

func (t *resultTail) result() plugin.Report {
	if t.parse(); t.latest.Outcome == "" && t.cut && bytes.HasSuffix(bytes.TrimSpace(t.kept), []byte("}")) {
		return tooLarge()
	}
	return t.latest
}
