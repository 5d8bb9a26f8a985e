package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/logline"
	"actiond/internal/core/phrase"
	"actiond/internal/door/route"
	"actiond/internal/logs/daemonlog"
	"actiond/internal/logs/logview"
	"actiond/internal/sys/home"
)

func (a *app) logCommand() *cobra.Command {
	var follow bool
	var filter daemonlog.Filter
	var part logview.Query
	command := &cobra.Command{
		Use: "log [ID]", Short: "Print a job's log or, without an id, the daemon's",
		RunE: func(command *cobra.Command, args []string) error {
			changed := func(names ...string) bool { return slices.ContainsFunc(names, command.Flags().Changed) }
			switch {
			case len(args) == 0 && changed("search", "from", "context"):
				return fault.New(fault.Usage, "--search, --from and --context are for a job's log; give its id")
			case len(args) == 0:
				return a.printDaemonLog(command.Context(), filter, follow)
			case changed("layer", "job", "plugin"):
				return fault.New(fault.Usage, "--layer, --job and --plugin filter the daemon's log; leave out the id")
			case changed("context") && part.Search == "":
				return fault.New(fault.Usage, "--context is for the matches of --search")
			case changed("lines", "search", "from", "context") && follow:
				return fault.New(fault.Usage, "--follow prints a job's whole log; leave it out to see a part")
			case changed("lines", "search", "from", "context"):
				part.Lines = cmp.Or(filter.Limit, logview.MaxLines)
			}
			return a.printJobLog(command.Context(), args[0], follow, part)
		},
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing what is added")
	command.Flags().IntVarP(&filter.Limit, "lines", "n", 50, "how many of the last lines; 0 for all, or 10000 of a job's")
	command.Flags().StringVar(&part.Search, "search", "", "only the job's lines that hold this `text`, in any case")
	command.Flags().IntVar(&part.From, "from", 0, "start at this `line` of the job's log")
	command.Flags().IntVar(&part.Context, "context", 0, "lines to show around each match")
	command.Flags().StringVar((*string)(&filter.Layer), "layer", "", "only the daemon's event, dispatch, plugin, user or ai lines")
	command.Flags().StringVar(&filter.Job, "job", "", "only the daemon's lines about this job or run")
	command.Flags().StringVar(&filter.Check, "plugin", "", "only the daemon's lines about this check")
	return command
}

// printDaemonLog reads the file itself, since the log matters most when the daemon is down.
func (a *app) printDaemonLog(ctx context.Context, filter daemonlog.Filter, follow bool) error {
	dir, err := home.Find(a.env)
	if err != nil {
		return err
	}
	log, err := daemonlog.NewReader(dir.DaemonLog(), filter)
	if err != nil {
		return err
	}
	defer log.Close()
	entries, err := log.Last()
	if err != nil {
		return err
	}
	if a.json && !follow {
		return a.report(entries, nil)
	}
	if len(entries) == 0 && !follow {
		a.tell("%s has no such lines", dir.DaemonLog())
	}
	out := a.stdout.screen()
	emit := func(entry daemonlog.Entry) error {
		if a.json {
			return json.NewEncoder(a.stdout).Encode(entry)
		}
		out.entry(entry)
		return out.Flush()
	}
	for _, entry := range entries {
		if err := emit(entry); err != nil {
			return err
		}
	}
	if !follow {
		return nil
	}
	return log.Follow(ctx, emit)
}

// logConsole is where the service in the foreground prints its log: as JSON, unless a person reads it.
func (a *app) logConsole() io.Writer {
	if a.json || !a.stderr.terminal {
		return a.stderr
	}
	return entryWriter{a.stderr.screen()}
}

// entryWriter takes one line of the log with each write.
type entryWriter struct{ out *screen }

func (w entryWriter) Write(line []byte) (int, error) {
	w.out.entry(daemonlog.Parse(string(line)))
	return len(line), w.out.Flush()
}

func (s *screen) entry(entry daemonlog.Entry) {
	if entry.Timestamp.IsZero() {
		s.line(plain, entry.Message)
		return
	}
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(entry.Fields)) {
		value, _ := json.Marshal(entry.Fields[name]) // it came from JSON
		if text := string(value); text != `""` {
			if !strings.ContainsAny(text, ` \`) {
				text = strings.Trim(text, `"`)
			}
			fields = append(fields, name+"="+text)
		}
	}
	level := cell{strings.ToUpper(entry.Level), map[string]style{"warn": yellow, "error": red}[entry.Level]}
	s.printf("%s %s [%s] %s %s\n", cell{entry.Timestamp.Local().Format(time.DateTime), faint}, level,
		string(entry.Layer), cell{entry.Message, bold}, cell{strings.Join(fields, " "), faint})
}

func (a *app) printJobLog(ctx context.Context, id string, follow bool, part logview.Query) error {
	log, err := route.ReadLog.Open(ctx, a, route.LogPart{ID: id, Follow: follow})
	if err != nil {
		return err
	}
	defer log.Close()
	if part.Lines != 0 {
		return a.printLogPart(log, part)
	}
	if a.json {
		content, err := io.ReadAll(log)
		if err != nil {
			return err
		}
		return a.report(map[string]string{"id": id, "log": string(content)}, nil)
	}
	if !a.stdout.terminal {
		_, err = io.Copy(a.stdout, log)
		return err
	}
	// A log is data, and must not steer the terminal.
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			_, _ = io.WriteString(a.stdout, logline.Clean(strings.TrimSuffix(line, "\n"))+"\n") // a terminal that is gone ends us
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (a *app) printLogPart(log io.Reader, part logview.Query) error {
	view, err := logview.Read(log, part)
	if err != nil {
		return err
	}
	switch {
	case a.json:
	case view.Log == "":
		a.tell("nothing matches among the log's %s", phrase.Count(view.TotalLines, "line"))
	case view.NextFrom > 0:
		defer a.tell("there is more; go on with --from %d", view.NextFrom)
	}
	return a.report(view, func(out *screen) { fmt.Fprint(out, view.Log) })
}
