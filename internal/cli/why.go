package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/door/route"
	"actiond/internal/history"
)

func (a *app) whyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "why [CHECK]", Short: "Say what made the last run's checks, packages and test files run",
		RunE: func(command *cobra.Command, args []string) error {
			dir, err := a.getwd()
			if err != nil {
				return err
			}
			question := history.Question{Dir: dir, Check: strings.Join(args, ""), Env: a.env.List()}
			reasons, err := route.Why.Call(command.Context(), a, question)
			if err != nil {
				return err
			}
			return a.report(reasons, func(out *screen) { out.reasons(reasons, len(args) > 0) })
		},
	}
}

func (s *screen) reasons(reasons verdict.Reasons, inFull bool) {
	for _, job := range reasons.Jobs {
		verb := map[bool]string{true: "ran", false: "did not run"}[job.Ran]
		s.printf("%s %s: %s\n", cell{job.Name, bold}, verb, job.Why)
		if job.Unseen != "" {
			s.printf("  its pass holds only for that tree: %s\n", job.Unseen)
		}
		if job.Counts != nil {
			s.printf("  %s\n", job.Counts.String())
		}
		s.unitReasons(job.Units, inFull)
	}
	s.line(faint, "run "+phrase.ShortID(reasons.RunID))
}

// unitReasons prints each reason once, above its units.
func (s *screen) unitReasons(units []verdict.UnitReason, inFull bool) {
	var order []string
	byReason := map[string][]string{}
	for _, u := range units {
		if byReason[u.Why] == nil {
			order = append(order, u.Why)
		}
		byReason[u.Why] = append(byReason[u.Why], u.Name())
	}
	for _, why := range order {
		names := byReason[why]
		if !inFull {
			names = []string{phrase.List(names)}
		}
		s.printf("  %s\n", why)
		for _, name := range names {
			s.line(faint, "    "+name)
		}
	}
}
