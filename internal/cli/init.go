package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/door/agentsetup"
	"actiond/internal/ecosystem"
	"actiond/internal/run/plan"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

// initReport is what `init --json` prints.
type initReport struct {
	File    string        `json:"file"`
	Written bool          `json:"written"`
	Checks  []check.Check `json:"checks"`
	Setups  []check.Setup `json:"setups"`

	Sources    map[string]string `json:"sources,omitempty"` // by check, for those from the project's CI and hooks
	NotCovered []verdict.Gap     `json:"not_covered,omitempty"`
}

func (a *app) initCommand() *cobra.Command {
	var force, dryRun, schema, agents bool
	command := &cobra.Command{
		Use:   "init",
		Short: "Show the detected checks and write them to .actiond.yml",
		Long: `Shows which checks apply to the working tree, and writes an .actiond.yml for you to edit.
actiond needs no such file, and the one written gives the same verdicts as none.`,
		RunE: func(command *cobra.Command, _ []string) error {
			if schema {
				_, err := a.stdout.Write(check.Schema)
				return err
			}
			if agents {
				return a.instructAgents(command.Context(), dryRun)
			}
			root, suite, err := a.detectHere(command.Context())
			if err != nil {
				return err
			}
			report := initReport{File: filepath.Join(root, check.FileNames()[0]), Written: !dryRun, Checks: suite.Checks, Setups: append([]check.Setup{}, suite.Setups...)}
			report.Sources, report.NotCovered = map[string]string{}, suite.NotCovered
			for _, c := range suite.Checks {
				if c.Source != "" {
					report.Sources[c.Name] = c.Source
				}
			}
			if existing := existingConfig(root); existing != "" {
				if report.File = existing; !force && !dryRun {
					return fault.New(fault.Usage, "%s exists; --dry-run shows what is detected, and --force replaces the file", existing)
				}
			}
			if report.Written {
				if err := disk.Replace(report.File, []byte(ecosystem.Builtins().Starter(suite)), 0o644); err != nil {
					return err
				}
			}
			return a.report(report, report.write)
		},
	}
	command.Flags().BoolVar(&force, "force", false, "replace an existing file")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show the checks and write nothing")
	command.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of .actiond.yml and write nothing")
	command.Flags().BoolVar(&agents, "agents", false, "only add a few lines about actiond to AGENTS.md; --dry-run shows them")
	return command
}

func (a *app) instructAgents(ctx context.Context, dryRun bool) error {
	if dryRun {
		return a.say(map[string]string{"text": agentsetup.Instructions}, "%s", strings.TrimSpace(agentsetup.Instructions))
	}
	repo, err := a.openHooks(ctx)
	if err != nil {
		return err
	}
	if repo.Root == "" {
		return fault.New(fault.Usage, "this repository has no working tree; run init in a clone of it")
	}
	done, err := agentsetup.Instruct(repo.Root)
	if err != nil {
		return err
	}
	if !done.Changed {
		return a.say(done, "%s already speaks of `actiond check`; --dry-run shows our lines.", done.Path)
	}
	return a.say(done, "Added to %s:\n\n%s", done.Path, strings.TrimSpace(agentsetup.Instructions))
}

// detectHere sees the tree that `check` would.
func (a *app) detectHere(ctx context.Context) (root string, suite check.Suite, err error) {
	state, err := home.Find(a.env)
	if err == nil {
		err = state.Create()
	}
	if err != nil {
		return "", suite, err
	}
	dir, err := a.getwd()
	if err != nil {
		return "", suite, err
	}
	repo, err := git.NewLibrary(state.Repos()).Find(ctx, dir, a.env)
	if err != nil {
		return "", suite, err
	}
	defer repo.Close()
	if repo.Root == "" {
		return "", suite, fault.New(fault.Usage, "this repository has no working tree; run init in a clone of it")
	}
	snapshot, err := repo.Snapshot(ctx)
	if err != nil {
		return "", suite, err
	}
	tree, err := repo.Tree(ctx, snapshot.Files())
	if err != nil {
		return "", suite, err
	}
	suite, err = plan.Detect(ctx, tree, a.env)
	return repo.Root, suite, err
}

func existingConfig(root string) string {
	entries, _ := os.ReadDir(root) // the snapshot has just read it
	for _, entry := range entries {
		for _, name := range check.FileNames() {
			if strings.EqualFold(entry.Name(), name) {
				return filepath.Join(root, entry.Name())
			}
		}
	}
	return ""
}

func (r initReport) write(out *screen) {
	rows := [][]cell{header("CHECK ON PROFILES FROM RUNS")}
	evidence := false
	for _, c := range r.Checks {
		_, foregone := c.Foregone()
		evidence = evidence || c.Kind.Evidence() && !foregone
		rows = append(rows, []cell{
			{c.Name, bold}, {strings.Join(c.On, ","), plain}, {strings.Join(c.Profiles, ","), plain},
			{cmp.Or(strings.TrimPrefix(c.Source, ".github/workflows/"), "built-in"), plain},
			{plan.WhatRuns(c), plain},
		})
	}
	for _, setup := range r.Setups {
		rows = append(rows, []cell{{setup.Name, plain}, {"set-up", plain}, {}, {},
			{strings.ReplaceAll(setup.Run, "\n", "; "), plain}})
	}
	out.table(rows)
	if len(r.NotCovered) > 0 {
		out.printf("\nWhat CI does, and no check:\n")
	}
	for _, gap := range r.NotCovered {
		out.printf("  %s\n", gap)
	}
	if !evidence {
		out.printf("\nNo test, lint or build was detected. Name your own checks in the file.\n")
	}
	if r.Written {
		out.printf("\nWrote %s. Next: actiond check\n", r.File)
	}
}
