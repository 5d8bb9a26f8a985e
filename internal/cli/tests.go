package cli

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/core/phrase"
	"actiond/internal/core/testrun"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/history"
)

func (a *app) testsCommand() *cobra.Command {
	var failed bool
	command := &cobra.Command{
		Use: "tests ID", Short: "List the tests of a job or a run, also while it runs", Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, engine *client.Client, args []string) error {
			reply, err := route.ListTests.Open(ctx, engine, route.Tests{ID: args[0], Failed: failed})
			if err != nil {
				return err
			}
			defer reply.Close()
			tests := []history.Test{}
			for lines := json.NewDecoder(reply); ; {
				var test history.Test
				if err := lines.Decode(&test); errors.Is(err, io.EOF) {
					return a.report(tests, func(out *screen) { out.tests(tests) })
				} else if err != nil {
					return err
				}
				tests = append(tests, test)
			}
		}),
	}
	command.Flags().BoolVar(&failed, "failed", false, "only those that failed")
	return command
}

func (s *screen) tests(tests []history.Test) {
	if len(tests) == 0 {
		s.printf("No such test has been reported.\n")
		return
	}
	styles := map[testrun.Outcome]style{testrun.Passed: green, testrun.Failed: red, testrun.Skipped: faint}
	rows := [][]cell{header("OUTCOME TIME CHECK UNIT TEST")}
	for _, test := range tests {
		text := test.ID
		if why, _, _ := strings.Cut(test.Message, "\n"); why != "" {
			text += ": " + why
		}
		rows = append(rows, []cell{
			{string(test.Outcome), styles[test.Outcome]}, {phrase.Duration(test.Duration), faint}, {test.Check, plain},
			{test.Unit, faint}, {text, plain},
		})
	}
	s.table(rows, 0)
}
