package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"actiond/internal/ecosystem"
	"actiond/internal/ecosystem/helper"
)

// builtinCommand is how a built-in check reaches its Go code.
func (a *app) builtinCommand() *cobra.Command {
	return &cobra.Command{
		Use: "builtin NAME [ARG...]", Hidden: true, DisableFlagParsing: true, Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			err := ecosystem.RunHelper(command.Context(), ".", a.stdout.WriteCloser, args[0], args[1:])
			if errors.Is(err, helper.ErrFailed) {
				return exitFail
			}
			return err
		},
	}
}
