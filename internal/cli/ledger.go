package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/core/finding"
	"actiond/internal/core/logline"
	"actiond/internal/door/route"
)

func (a *app) ledgerCommand() *cobra.Command {
	var filter finding.LedgerFilter
	command := &cobra.Command{
		Use:   "ledger [WORD...]",
		Short: "List and search the failures seen so far",
		Long:  "Lists failure signatures, the last seen first. Each word must occur in a signature's id, text, test, file, type or check.",
		RunE: func(command *cobra.Command, words []string) error {
			filter.Search = strings.Join(words, " ")
			return ask(command.Context(), a, route.ListLedger, filter, (*screen).ledger)
		},
	}
	command.Flags().IntVarP(&filter.Limit, "limit", "n", 20, "how many to list, at most 1000")
	command.Flags().StringVar(&filter.Repo, "repo", "", "only those seen in this repository, by name")
	command.Flags().StringVar((*string)(&filter.Category), "category", "", "only this category, such as test or dependency")
	command.Flags().BoolVar(&filter.Flaky, "flaky", false, "only those that failed and passed on one tree")
	return command
}

func (s *screen) ledger(records []finding.Record) {
	const textWidth = 90
	if len(records) == 0 {
		s.printf("No such failure has been seen.\n")
		return
	}
	rows := [][]cell{header("SIGNATURE SEEN FIRST LAST CATEGORY WHERE FAILURE")}
	for _, record := range records {
		seen := cell{fmt.Sprintf("%d×", record.Count), plain}
		if record.Flaky {
			seen = cell{seen.text + " flaky", yellow}
		}
		rows = append(rows, []cell{
			{record.ID, plain}, seen, {ago(record.FirstSeenAt), faint}, {ago(record.LastSeenAt), faint}, {string(record.Category), plain},
			{cmp.Or(record.LastRepo, record.LastCheck), plain}, {logline.Shorten(record.Text, textWidth), plain},
		})
	}
	s.table(rows)
	if sightings := records[0].Sightings; len(sightings) > 0 {
		rows = [][]cell{header("WHEN REPOSITORY CHECK JOB_OR_LOG")}
		for _, seen := range sightings {
			rows = append(rows, []cell{{ago(seen.At), faint}, {seen.Repo, plain}, {seen.Check, plain}, {seen.Place, plain}})
		}
		s.printf("\n")
		s.table(rows)
	}
}
