package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
)

// parentCommand groups commands, and refuses an unknown one instead of printing help and succeeding.
func parentCommand(name, short string, children ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short, RunE: showHelp, DisableFlagsInUseLine: true}
	parent.AddCommand(children...)
	return parent
}

func showHelp(command *cobra.Command, _ []string) error { return command.Help() }

// explainMistakes replaces cobra's answers to wrong usage, some of which name no remedy or exit with 0.
func explainMistakes(root *cobra.Command) {
	root.SetFlagErrorFunc(explainFlag)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	walk(root, func(command *cobra.Command) {
		switch command.Name() {
		case "completion":
			command.RunE = showHelp
		case "help":
			command.Run, command.RunE = nil, helpOn
		}
		if command != root && command.Name() != "help" { // those two take the name of a command
			command.Args = matchForm
		}
	})
}

func walk(command *cobra.Command, visit func(*cobra.Command)) {
	visit(command)
	for _, child := range command.Commands() {
		walk(child, visit)
	}
}

func helpOn(help *cobra.Command, names []string) error {
	command, rest, _ := help.Root().Find(names) // what it cannot find is left in rest
	if len(rest) > 0 && command.HasSubCommands() {
		return unknownCommand(command, rest[0])
	}
	command.InitDefaultHelpFlag()
	return command.Help()
}

func unknownCommand(parent *cobra.Command, name string) error {
	var names []string
	for _, child := range parent.Commands() {
		if !child.Hidden {
			names = append(names, child.Name())
		}
	}
	return fault.New(fault.Usage, "`%s` has no command %q; %s", parent.CommandPath(), name, usertext.Suggest(name, names))
}

// matchForm holds the arguments to the command's Use: a WORD is required, a [WORD] optional, and a [WORD...] repeats.
func matchForm(command *cobra.Command, args []string) error {
	_, form, _ := strings.Cut(command.Use, " ")
	form, _, _ = strings.Cut(form, "--")
	required, optional, _ := strings.Cut(form, "[")
	extra := len(args) - len(strings.Fields(required))
	switch {
	case extra == 0, extra == 1 && optional != "", extra > 0 && strings.Contains(optional, "..."):
		return nil
	case command.HasSubCommands():
		return unknownCommand(command, args[0])
	case form == "":
		return fmt.Errorf("`%s` takes no argument, but got %q", command.CommandPath(), args[0])
	case form == "ID":
		return fmt.Errorf("%s takes one id; `%s list` shows them", command.Name(), command.Parent().CommandPath())
	}
	return fmt.Errorf("the form is `%s %s`", command.CommandPath(), form)
}

func explainFlag(command *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		kinds := map[string]string{"duration": "a time with its unit, such as 90s or 5m", "int": "a whole number", "int64": "a whole number", "float64": "a number", "bool": "true or false"}
		if kind := kinds[invalid.GetFlag().Value.Type()]; kind != "" {
			return fmt.Errorf("--%s takes %s, not %q", invalid.GetFlag().Name, kind, invalid.GetValue())
		}
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				names = append(names, flag.Name)
			}
		})
		if meant := usertext.Nearest(unknown.GetSpecifiedName(), names); meant != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, meant)
		}
	}
	return err
}
