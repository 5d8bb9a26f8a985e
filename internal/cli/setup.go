package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/cli/doctor"
	"actiond/internal/core/fault"
	"actiond/internal/door/agentsetup"
	"actiond/internal/door/api"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/home"
)

// The example runs only in a repository of its own name, until its repoFilter is changed.
const exampleName, exampleRepo = "example", "actiond-example"

type setupOptions struct{ start, force, skipPlugins bool }

type setupReport struct {
	Home    string            `json:"home"`
	Example string            `json:"example_plugin,omitempty"`
	Service *api.DaemonStatus `json:"service,omitempty"`
	doctor.Report
}

func (a *app) setupCommand() *cobra.Command {
	var options setupOptions
	var agent string
	command := &cobra.Command{
		Use: "setup", Short: "Prepare this machine, and check it",
		Long: `Makes the state folder and an example plugin, and reports what doctor finds amiss.
It is safe to repeat, and optional: the built-in checks need no set-up.`,
	}
	command.RunE = a.inHome(func(ctx context.Context, dir home.Dir) error {
		if command.Flags().Changed("mcp") && options != (setupOptions{}) {
			return fault.New(fault.Usage, "--mcp only registers the server; leave out --start, --force and --skip-plugins")
		}
		if command.Flags().Changed("mcp") {
			return a.registerMCP(dir, agent)
		}
		report, err := a.setUp(ctx, dir, options)
		if err != nil {
			return err
		}
		return a.conclude(failUnless(report.Healthy), report, func(out *screen) { out.setup(report) })
	})
	command.Flags().BoolVar(&options.start, "start", false, "also start the service in the background")
	command.Flags().BoolVar(&options.force, "force", false, "reset the example plugin's files, losing your edits to them")
	command.Flags().BoolVar(&options.skipPlugins, "skip-plugins", false, "leave out the example plugin")
	command.Flags().StringVar(&agent, "mcp", "", "only register the MCP server with this `client`: "+strings.Join(agentsetup.Clients(), ", "))
	return command
}

func (a *app) setUp(ctx context.Context, dir home.Dir, options setupOptions) (report setupReport, err error) {
	if err := dir.Create(); err != nil {
		return report, err
	}
	if report.Home = string(dir); !options.skipPlugins {
		if report.Example, err = a.writeExample(options.force); err != nil {
			return report, err
		}
	}
	if options.start {
		status, err := a.startService(ctx, dir)
		if err != nil {
			return report, err
		}
		report.Service = &status
	}
	report.Report, err = a.examine(ctx, dir)
	return report, err
}

func (a *app) writeExample(reset bool) (string, error) {
	folder, err := a.pluginFolder()
	if err != nil {
		return "", err
	}
	example := filepath.Join(folder, exampleName)
	if _, err = plugin.Scaffold(folder, exampleName, exampleRepo); fault.KindOf(err) != fault.Conflict {
		return example, err
	}
	if !reset {
		return example, nil
	}
	// File by file, so that what the user has added beside them stays.
	scratch, err := os.MkdirTemp(example, ".reset-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	fresh, err := plugin.Scaffold(scratch, exampleName, exampleRepo)
	files, readErr := os.ReadDir(fresh)
	for _, file := range files {
		err = errors.Join(err, os.Rename(filepath.Join(fresh, file.Name()), filepath.Join(example, file.Name())))
	}
	return example, errors.Join(err, readErr)
}

func (s *screen) setup(report setupReport) {
	s.printf("State is in %s\n", report.Home)
	if report.Example != "" {
		s.printf("An example plugin is in %s\n", report.Example)
	}
	if report.Service != nil {
		s.running(*report.Service)
	}
	s.findings(slices.DeleteFunc(slices.Clone(report.Findings), func(f doctor.Finding) bool { return f.Level == doctor.OK }))
	if report.Healthy {
		s.printf("Ready. Run `actiond check` in a git repository.\n")
	}
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Look for what keeps actiond from working, and say how to mend it",
		RunE: a.inHome(func(ctx context.Context, dir home.Dir) error {
			report, err := a.examine(ctx, dir)
			if err != nil {
				return err
			}
			return a.conclude(failUnless(report.Healthy), report, func(out *screen) { out.findings(report.Findings) })
		}),
	}
}

func (a *app) examine(ctx context.Context, dir home.Dir) (doctor.Report, error) {
	here, err := a.getwd()
	if err != nil {
		return doctor.Report{}, err
	}
	return doctor.Examine(ctx, doctor.Machine{Home: dir, Env: dir.DaemonEnv(a.env), Dir: here}), nil
}

func (s *screen) findings(findings []doctor.Finding) {
	styles := map[doctor.Level]style{doctor.Fatal: red, doctor.Warn: yellow, doctor.OK: green}
	for i, finding := range findings {
		if i == 0 || findings[i-1].Category != finding.Category {
			s.line(bold, finding.Category)
		}
		level := cell{string(finding.Level), styles[finding.Level]}
		s.printf("  %s%*s %s\n", level, len(doctor.Fatal)-len(finding.Level), "", finding.Message)
		if finding.Remedy != "" {
			s.printf("        %s\n", cell{"→ " + finding.Remedy, faint})
		}
	}
}
