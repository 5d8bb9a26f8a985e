package runner

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/ecosystem"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/build"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/proc"
)

// SupportFolder holds what we lend to one run's commands. In the disposable git
// folder it is new for every run, and out of the way of the project's tools.
const SupportFolder = ".git/actiond"

func (t Task) supportDir() string { return filepath.Join(t.Root, SupportFolder) }

// cacheDir lies beside the tree, out of the way of the project's tools.
func (t Task) cacheDir() string {
	return filepath.Join(filepath.Dir(t.Root), check.CacheFolder, memo.Key(t.Name)[:12])
}

// prepare completes the task's variables, and provides the files that they point to.
func (t Task) prepare(dir string, output *recording) (launch *spec.Launch, err error) {
	env := t.Env.In(t.Root).With(environ.Env{"PWD": dir})
	for name, dirs := range t.Command.Prepend {
		for _, dir := range slices.Backward(dirs) {
			env.Prepend(name, filepath.Join(t.Root, dir))
		}
	}
	for variable, folder := range map[string]func() string{check.CacheVariable: t.cacheDir, check.ResultsVariable: t.resultsDir} {
		if t.Command.Mentions(variable) {
			env[variable] = folder()
			for name := range t.Command.Env {
				env[name] = strings.ReplaceAll(env[name], "${"+variable+"}", env[variable])
			}
		}
	}
	if t.Command.Mentions(check.ProgramVariable) {
		if env[check.ProgramVariable], err = t.program(); err != nil {
			return nil, err
		}
	}
	return t.launch(env, dir, output)
}

// launch has every ecosystem prepare the command. Without output to record, no reporter is offered.
func (t Task) launch(env environ.Env, dir string, output *recording) (*spec.Launch, error) {
	launch := &spec.Launch{
		Command: t.Command, Env: env, Root: t.Root, Dir: dir, Checkouts: t.Checkouts, Cache: t.cacheDir(),
		NamesTests: t.NamesTests, Program: t.program,
		Guards: func(ecosystem string) bool {
			return t.Name != "" && t.Workflow == nil && !slices.Contains(t.Command.Absent, ecosystem)
		},
		Lend: func(name string, content []byte) (string, error) {
			return filepath.Join(t.supportDir(), name), t.lend(name, content)
		},
	}
	if output != nil && output.WantsReporters() {
		launch.ExpectReports = func() error { return output.expectReports(t, env) }
	}
	if output != nil && t.Units != nil {
		launch.OfferUnits = func() error { return output.offerUnits(t, env) }
	}
	return launch, ecosystem.Prepare(launch)
}

// lend writes a support file whole, and follows no link that a check has laid out of the workspace.
func (t Task) lend(name string, content []byte) error {
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	// A child that inherited the open file would keep it from being executed.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	temp := filepath.Join(SupportFolder, rand.Text())
	if err := errors.Join(root.MkdirAll(filepath.Join(SupportFolder, filepath.Dir(name)), 0o700), root.WriteFile(temp, content, 0o700)); err != nil {
		return err
	}
	return root.Rename(temp, filepath.Join(SupportFolder, name))
}

// program returns the path of the running program. A task gets a copy if it is
// confined, or if the program's file has been replaced since it started.
func (t Task) program() (string, error) {
	own := build.Current()
	if file := disk.StampOf(own.Program); t.Confine == nil && file.Exists() && file.Modified == own.Built {
		return own.Program, nil
	}
	return filepath.Join(t.supportDir(), "actiond"), t.lendProgram()
}

// lendProgram makes a copy, since a link would let a check write to the original.
func (t Task) lendProgram() error {
	if disk.StampOf(filepath.Join(t.supportDir(), "actiond")).Exists() {
		return nil
	}
	self, err := proc.Self()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return t.lend("actiond", program)
}

// Many tools remember results under keys that miss some of what a test reads. A built-in that has
// made such a memory sound keeps it in the folder of check.ResultsVariable. All others go without.

// resultsDir returns that folder, and deletes those of earlier generations.
func (t Task) resultsDir() string {
	const prefix = "results-"
	if t.Generation == "" {
		return filepath.Join(t.supportDir(), prefix+rand.Text())
	}
	current := filepath.Join(t.cacheDir(), prefix+t.Generation)
	for _, dir := range disk.Glob(t.cacheDir(), prefix+"*") {
		if dir != current {
			_ = disk.RemoveAll(dir) // what stays is never read
		}
	}
	return current
}
