package cli

import (
	"context"
	"os"
	"sync"

	"golang.org/x/term"

	"actiond/internal/sys/environ"
	"actiond/internal/sys/proc"
	"actiond/internal/sys/sandbox"
)

// Main runs this process's command line and returns its exit code.
func Main() int {
	proc.SuperviseIfAsked()
	sandbox.RunShim()
	env := environ.Parse(os.Environ())
	a := &app{
		stdin: os.Stdin, stdout: outputTo(os.Stdout, env), stderr: outputTo(os.Stderr, env),
		env: env, setenv: os.Setenv, getwd: os.Getwd,
	}
	a.client = sync.OnceValues(a.connect)
	os.Stdout = os.Stderr // whatever a library prints must not spoil JSON or the MCP protocol
	return int(a.run(context.Background(), os.Args[1:]))
}

func outputTo(file *os.File, env environ.Env) output {
	terminal := term.IsTerminal(int(file.Fd())) && env["TERM"] != "dumb"
	size := func() (int, int, error) { return term.GetSize(int(file.Fd())) }
	return output{WriteCloser: file, terminal: terminal, colour: terminal && env["NO_COLOR"] == "", size: size}
}
