package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// writeManual writes a page for the command and each below it: plain for the
// archive, and compressed as Linux distributions keep them.
func writeManual(command *cobra.Command, dir string) error {
	content := manPage(command)
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid
	_, err := packer.Write(content)
	path := filepath.Join(dir, pageName(command)+".1")
	err = errors.Join(err, packer.Close(), os.WriteFile(path, content, 0o644), os.WriteFile(path+".gz", packed.Bytes(), 0o644))
	for _, child := range children(command) {
		err = errors.Join(err, writeManual(child, dir))
	}
	return err
}

func pageName(command *cobra.Command) string {
	return strings.ReplaceAll(command.CommandPath(), " ", "-")
}

func children(command *cobra.Command) (shown []*cobra.Command) {
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() && child.Name() != "completion" { // its scripts ship beside the pages
			shown = append(shown, child)
		}
	}
	return shown
}

// manPage is our own, because cobra's runs each flag into its description and lists no commands.
func manPage(command *cobra.Command) []byte {
	var page bytes.Buffer
	printf := func(format string, args ...any) { fmt.Fprintf(&page, format+"\n", args...) }
	printf(`.TH %s 1 %s actiond "actiond manual"`, strings.ToUpper(pageName(command)), time.Now().Format(time.DateOnly))
	printf(".nh\n.ad l\n.SH NAME\n%s \\- %s", roff(pageName(command)), roff(command.Short))
	var forms []string
	if command.Runnable() {
		forms = append(forms, strings.TrimPrefix(command.UseLine(), command.CommandPath()))
	}
	if command.HasAvailableSubCommands() {
		forms = append(forms, " COMMAND")
	}
	for i, form := range forms {
		forms[i] = `\fB` + roff(command.CommandPath()) + `\fP` + roff(form)
	}
	printf(".SH SYNOPSIS\n%s", strings.Join(forms, "\n.br\n"))
	printf(".SH DESCRIPTION\n%s", strings.ReplaceAll(roff(cmp.Or(command.Long, command.Short+".")), "\n\n", "\n.PP\n"))
	if command.HasAvailableSubCommands() {
		printf(".SH COMMANDS")
		for _, child := range children(command) {
			printf(".TP\n.BR %s (1)\n%s", roff(pageName(child)), roff(child.Short))
		}
	}
	printf(".SH OPTIONS")
	option := func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		value, usage := pflag.UnquoteUsage(flag)
		if value != "" {
			value = ` \fI` + roff(value) + `\fP`
		}
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		printf(".TP\n\\fB%s\\fP%s\n%s", roff(names), value, roff(usage))
	}
	command.NonInheritedFlags().VisitAll(option)
	command.InheritedFlags().VisitAll(option)
	if command.Example != "" {
		printf(".SH EXAMPLES\n.nf\n%s\n.fi", roff(command.Example))
	}
	if command.HasParent() {
		printf(".SH SEE ALSO\n.BR %s (1)", roff(pageName(command.Parent())))
	}
	return page.Bytes()
}

// roff keeps text from being taken for a request or an escape, and commands in it fit to paste.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "\n.", "\n\\&.").Replace("\n" + text)
	return text[1:]
}
