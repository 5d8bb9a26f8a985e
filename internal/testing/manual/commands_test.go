package manual

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"actiond/internal/cli"
)

func writeCommands(p *page) {
	top := cli.Commands()
	top.InitDefaultCompletionCmd()
	top.InitDefaultVersionFlag()
	p.block("# Commands")
	p.block("This page lists every command and flag. Each command prints the same text with `--help`.")
	var rows [][]string
	for _, command := range subcommands(top) {
		link := fmt.Sprintf("[`%s`](#actiond-%[1]s)", command.Name())
		rows = append(rows, []string{link, plain(command.Short)})
	}
	p.table([]string{"Command", "Purpose"}, rows)
	p.block("## Global flags")
	writeFlags(p, top)
	for _, command := range subcommands(top) {
		writeCommand(p, command, "##")
	}
}

func subcommands(parent *cobra.Command) []*cobra.Command {
	commands := slices.DeleteFunc(slices.Clone(parent.Commands()), func(c *cobra.Command) bool {
		return !c.IsAvailableCommand()
	})
	slices.SortFunc(commands, func(a, b *cobra.Command) int { return strings.Compare(a.Name(), b.Name()) })
	return commands
}

func writeCommand(p *page, command *cobra.Command, heading string) {
	p.block("%s %s", heading, command.CommandPath())
	p.block("%s.", plain(command.Short))
	if command.Runnable() {
		p.block("```text\n%s\n```", command.UseLine())
	}
	if len(command.Aliases) > 0 {
		p.block("Aliases: %s.", codes(command.Aliases, ", "))
	}
	if !strings.Contains(command.CommandPath(), " completion") { // whose long texts are cobra's own
		writeHelp(p, command.Long)
	}
	writeFlags(p, command)
	if command.Example != "" {
		p.block("Examples:\n\n```text\n%s\n```", strings.Trim(command.Example, "\n"))
	}
	for _, child := range subcommands(command) {
		writeCommand(p, child, "###")
	}
}

// writeHelp keeps the layout of a paragraph that has indented lines.
func writeHelp(p *page, text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		paragraph = strings.Trim(paragraph, "\n")
		switch lines := "\n" + paragraph; {
		case strings.Contains(lines, "\n "), strings.Contains(lines, "\n\t"):
			p.block("```text\n%s\n```", paragraph)
		case paragraph != "":
			p.block("%s", plain(paragraph))
		}
	}
}

func writeFlags(p *page, command *cobra.Command) {
	var rows [][]string
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		argument, usage := pflag.UnquoteUsage(flag)
		name := code(strings.TrimSpace("--" + flag.Name + " " + argument))
		if flag.Shorthand != "" {
			name = code("-"+flag.Shorthand) + ", " + name
		}
		fallback := code(flag.DefValue)
		if slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			fallback = ""
		}
		rows = append(rows, []string{name, fallback, plain(capital(usage))})
	})
	p.table([]string{"Flag", "Default", "Meaning"}, rows)
}
