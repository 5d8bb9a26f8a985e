package cli

import (
	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/phrase"
	"actiond/internal/daemon"
	"actiond/internal/sys/home"
)

func (a *app) migrateCommand() *cobra.Command {
	var url string
	command := &cobra.Command{
		Use: "migrate --to URL", Short: "Copy the SQLite history to an empty PostgreSQL database", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if url == "" {
				return fault.New(fault.Usage, "name the database with --to postgres://USER@HOST/DATABASE")
			}
			dir, err := home.Find(a.env)
			if err != nil {
				return err
			}
			copied, err := daemon.Migrate(command.Context(), dir, url)
			if err != nil {
				return err
			}
			return a.report(copied, func(out *screen) {
				out.printf("Copied %s and %s. The SQLite database is as it was.\nSet %s to that URL wherever the daemon starts.\n",
					phrase.Count(copied["runs"], "run"), phrase.Count(copied["jobs"], "job"), home.DatabaseVariable)
			})
		},
	}
	command.Flags().StringVar(&url, "to", "", "the database's postgres:// URL")
	return command
}
