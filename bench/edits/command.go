package main

import (
	"bytes"
	"context"
	"os/exec"
	"syscall"
	"time"
)

// The verdicts of a side.
const (
	passed   = "pass"
	failed   = "fail"
	unknown  = "unknown"
	timedOut = "timeout"
)

// result is what one side did about one edit.
type result struct {
	took, cpu      time.Duration
	verdict        string
	exitCode       int
	stdout, stderr []byte

	// Only actiond has these.
	ran, reused, cachedChecks int
	learning, learningCPU     time.Duration
}

func (r result) tail() string {
	const longest = 3000
	return string(r.stdout[max(0, len(r.stdout)-longest):]) + string(r.stderr[max(0, len(r.stderr)-longest):])
}

func (l *lab) shell(ctx context.Context, command string) result {
	// In one home, what actiond's tests write there would spoil the other side's cache.
	return l.execute(ctx, "env", "HOME="+l.path("peers-home"), "sh", "-c", command)
}

// execute times a command in the clone.
func (l *lab) execute(ctx context.Context, program string, args ...string) result {
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = l.clone, l.env, &stdout, &stderr, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		stderr.WriteString(err.Error())
	}
	r := result{
		took: time.Since(start), verdict: failed, exitCode: cmd.ProcessState.ExitCode(),
		stdout: stdout.Bytes(), stderr: stderr.Bytes(),
	}
	if cmd.ProcessState != nil {
		r.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	switch {
	case r.exitCode == 0:
		r.verdict = passed
	case ctx.Err() != nil:
		r.verdict = timedOut
	}
	return r
}
