package cli

import (
	"context"

	"github.com/spf13/cobra"

	"actiond/internal/cli/doctor"
	"actiond/internal/sys/home"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Look for what keeps actiond from working, and say how to mend it", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			report, err := a.examine(command.Context())
			if err != nil {
				return err
			}
			return a.conclude(failUnless(report.Healthy), report, func(out *screen) { out.findings(report.Findings) })
		},
	}
}

func (a *app) examine(ctx context.Context) (doctor.Report, error) {
	dir, err := home.Find(a.env)
	if err != nil {
		return doctor.Report{}, err
	}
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
			s.printf("%s\n", s.paint(bold, finding.Category))
		}
		s.printf("  %s%*s %s\n", s.paint(styles[finding.Level], string(finding.Level)), len(doctor.Fatal)-len(finding.Level), "", s.paint(plain, finding.Message))
		if finding.Remedy != "" {
			s.printf("        %s\n", s.paint(faint, "→ "+finding.Remedy))
		}
	}
}
