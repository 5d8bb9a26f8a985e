package cli

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/core/finding"
	"actiond/internal/core/phrase"
	"actiond/internal/diagnose"
	"actiond/internal/door/route"
	"actiond/internal/forge/actions"
	"actiond/internal/forge/github"
	"actiond/internal/history"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

type diagnoseOptions struct {
	maxLines, maxChars int
	baseline           string
	noLedger           bool
	run                actions.Question
}

func (a *app) diagnoseCommand() *cobra.Command {
	var options diagnoseOptions
	command := &cobra.Command{
		Use:   "diagnose [FILE | - | JOB_ID | RUN_URL]",
		Short: "Explain why a log, a job or a GitHub Actions run failed",
		Long: `Finds the cause of a failure in any log: a file, standard input (-), or a job or run of actiond's.
With the address of a run or job, --repo or no argument, it reads GitHub Actions: by default this branch's latest failure.
With no argument in a repository that is not on GitHub, it explains the last check.
It exits with 0 whenever it has an answer, also if that is "no failure found".`,
		Example: `  go test ./... 2>&1 | actiond diagnose -
  actiond diagnose failed.log --baseline passed.log
  actiond diagnose
  actiond diagnose --repo acme/widgets --run 123456789 --job lint`,
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case options.maxLines < 1 || options.maxChars < 1:
				return fault.New(fault.Usage, "--max-lines and --max-chars must be at least 1")
			case namesRun(args):
				return a.diagnoseRun(command, args, options)
			case options.run != actions.Question{}:
				return fault.New(fault.Usage, "%q is not the address of a run: with flags for GitHub, leave it out or give it as --run ID", args[0])
			}
			diagnosis, err := a.diagnose(command.Context(), args, options)
			if err != nil {
				return err
			}
			return a.report(diagnosis, func(out *screen) { out.diagnosis(diagnosis) })
		},
	}
	command.Flags().IntVar(&options.maxLines, "max-lines", diagnose.DefaultMaxLines, "the most lines of the log excerpt in --json")
	command.Flags().IntVar(&options.maxChars, "max-chars", diagnose.DefaultMaxChars, "the most characters of the log excerpt in --json")
	command.Flags().StringVar(&options.baseline, "baseline", "", "the `log` of a passing run; what it prints too is not the cause")
	command.Flags().BoolVar(&options.noLedger, "no-ledger", false, "neither record the failures nor say how often they were seen")
	addRunFlags(command, &options.run)
	return command
}

func (a *app) diagnose(ctx context.Context, args []string, options diagnoseOptions) (finding.Diagnosis, error) {
	if args[0] == "-" {
		return a.diagnoseLog(ctx, a.stdin, "standard input", "standard input", options)
	}
	if _, err := os.Stat(args[0]); errors.Is(err, fs.ErrNotExist) && strings.Trim(args[0], "0123456789abcdef-") == "" && args[0] != "" {
		return a.diagnoseJob(ctx, args[0], options)
	}
	log, err := openLog(args[0])
	if err != nil {
		return finding.Diagnosis{}, err
	}
	defer log.Close()
	path, err := filepath.Abs(args[0])
	if err != nil {
		return finding.Diagnosis{}, err
	}
	return a.diagnoseLog(ctx, log, filepath.Base(path), path, options)
}

func openLog(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fault.New(fault.Usage, "%s is a folder: name one log in it", path)
	}
	log, err := os.Open(path)
	if err != nil {
		return nil, fault.New(fault.Usage, "cannot read the log: %v", err)
	}
	return log, nil
}

func (a *app) diagnoseJob(ctx context.Context, id string, options diagnoseOptions) (finding.Diagnosis, error) {
	if options.baseline != "" {
		return finding.Diagnosis{}, fault.New(fault.Usage, "--baseline is for log files: a job is compared with its check's last pass")
	}
	excerpts := route.Excerpts{ID: id} // the stored ones
	if options.maxLines != diagnose.DefaultMaxLines || options.maxChars != diagnose.DefaultMaxChars {
		excerpts.MaxLines, excerpts.MaxChars = options.maxLines, options.maxChars
	}
	return route.DiagnoseRun.Call(ctx, a, excerpts)
}

func (a *app) diagnoseLog(ctx context.Context, log io.Reader, name, place string, options diagnoseOptions) (finding.Diagnosis, error) {
	folder, _ := a.getwd() // without it, paths stay as the log has them
	tree, _ := os.DirFS(".").(fs.StatFS)
	settings := diagnose.Options{Root: folder, Tree: tree, MaxLines: options.maxLines, MaxChars: options.maxChars, NoExcerpt: !a.json}
	if options.baseline != "" {
		baseline, err := openLog(options.baseline)
		if err != nil {
			return finding.Diagnosis{}, err
		}
		defer baseline.Close()
		settings.Baseline = baseline
	}
	checksum := crc32.NewIEEE() // only has to tell apart the logs that share a signature
	job, err := diagnose.Analyze(io.TeeReader(log, checksum), settings)
	if errors.Is(err, diagnose.ErrBinary) {
		return finding.Diagnosis{}, fault.New(fault.Usage, "%v", err)
	} else if err != nil {
		return finding.Diagnosis{}, err
	}
	job.Name = name
	if len(job.Signatures) > 0 && !options.noLedger {
		if err := a.record(ctx, &job, finding.Sighting{Source: fmt.Sprintf("log:%08x", checksum.Sum32()), Place: place}); err != nil {
			a.tell("not recorded in the ledger: %v", err)
		}
	}
	diagnosis := finding.NewDiagnosis(job)
	if a.json {
		diagnosis.Markdown = diagnosis.Card(0)
	}
	return diagnosis, nil
}

// record adds the ledger's history to job. The daemon is not started for a ledger that is turned off.
func (a *app) record(ctx context.Context, job *finding.Explanation, seen finding.Sighting) error {
	settings, err := a.settings()
	if err != nil || !settings.LedgerEnabled {
		return err
	}
	recorded, err := route.RecordFindings.Call(ctx, a, finding.Sighted{Sighting: seen, Job: *job})
	if err == nil {
		*job = recorded
	}
	return err
}

func (s *screen) diagnosis(diagnosis finding.Diagnosis) {
	if diagnosis.RunID != 0 {
		heading := fmt.Sprintf("%s run %d: %s", diagnosis.Repo, diagnosis.RunID, diagnosis.Conclusion)
		s.printf("%s %s\n", cell{heading, bold}, cell{diagnosis.RunURL, faint})
	}
	for _, note := range diagnosis.Notes {
		s.line(yellow, note)
	}
	if len(diagnosis.Jobs)+len(diagnosis.Notes) == 0 {
		s.printf("no failure found\n")
	}
	for i, job := range diagnosis.Jobs {
		if i > 0 {
			s.printf("\n")
		}
		s.explanation(job)
	}
}

func addRunFlags(command *cobra.Command, question *actions.Question) {
	flags := command.Flags()
	flags.StringVar(&question.Repo, "repo", "", "the repository on GitHub, as `OWNER/NAME` (default: this folder's remote)")
	flags.Int64Var(&question.RunID, "run", 0, "the `id` of a GitHub Actions run (default: the latest failure)")
	flags.StringVar(&question.Job, "job", "", "only the jobs with this `text` in their name")
	flags.StringVar(&question.Branch, "branch", "", "look for the latest failure on this branch (default: the current one; with --repo, any)")
	flags.StringVar(&question.Workflow, "workflow", "", "look for the latest failure of this workflow: its file, name or id")
}

// namesRun reports whether the arguments mean a run on GitHub, and not a log or a job of ours.
func namesRun(args []string) bool {
	return len(args) == 0 || (strings.Contains(args[0], "://") || strings.Contains(args[0], "/actions/runs/")) && !disk.StampOf(args[0]).Exists()
}

func (a *app) diagnoseRun(command *cobra.Command, args []string, options diagnoseOptions) error {
	if options.baseline != "" {
		return fault.New(fault.Usage, "--baseline is for log files: a run is compared with its workflow's last green one")
	}
	question := options.run
	question.URL, question.MaxChars = strings.Join(args, ""), options.maxChars
	if command.Flags().Changed("max-lines") { // otherwise config.json decides
		question.MaxLines = options.maxLines
	}
	caller, err := a.gitHubCaller(!options.noLedger)
	if err != nil {
		return err
	}
	answer, err := caller.Diagnose(command.Context(), question)
	isBare := len(args) == 0 && options.run == (actions.Question{})
	switch {
	case isBare && errors.Is(err, github.ErrNoRemote):
		return a.diagnoseLastCheck(command.Context(), caller.Dir, options)
	case isBare && err != nil:
		return fault.New(fault.KindOf(err), "%v\nThat was for GitHub Actions. "+
			"For a log, name its file, - for standard input, or a job from `actiond list`.", err)
	case err != nil:
		return err
	}
	return a.report(answer, func(out *screen) { out.diagnosis(answer.Diagnosis) })
}

func (a *app) diagnoseLastCheck(ctx context.Context, dir string, options diagnoseOptions) error {
	last, err := route.Why.Call(ctx, a, history.Question{Dir: dir, Env: a.env.List()})
	if err != nil {
		return fault.New(fault.KindOf(err), "%v\nAlso, %v. For a log, name its file, or - for standard input.",
			err, github.ErrNoRemote)
	}
	diagnosis, err := a.diagnoseJob(ctx, last.RunID, options)
	if err != nil {
		return err
	}
	a.tell("no remote is on GitHub, so this is about the last check here, run %s", phrase.ShortID(last.RunID))
	return a.report(diagnosis, func(out *screen) { out.diagnosis(diagnosis) })
}

// gitHubCaller asks GitHub from this process. The daemon is started only to record a failure.
func (a *app) gitHubCaller(ledger bool) (caller actions.Caller, err error) {
	if caller.Dir, err = a.getwd(); err != nil {
		return caller, err
	}
	if ledger {
		caller.Record = route.RecordFindings.Via(a)
	}
	caller.Env = a.env.List()
	caller.Settings, err = a.settings()
	return caller, err
}

func (s *screen) explanation(job finding.Explanation) {
	_ = job.WriteTerminal(s, s.colour) // Flush reports a failed write
}

// settings are those that a daemon started from here would have.
func (a *app) settings() (config.Config, error) {
	dir, err := home.Find(a.env)
	if err != nil {
		return config.Config{}, err
	}
	return config.Load(config.Path(dir, dir.DaemonEnv(a.env)))
}
