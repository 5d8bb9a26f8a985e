// Command edits times actiond after edits to any repository, beside the plain command and the peers that are
// installed, and compares their verdicts. It works in a clone, and runs that repository's code unconfined.
//
//	go run ./bench/edits -check go-test-fast -plain 'go test -short ./...' [flags] REPOSITORY
//
// It exits with 1 if a verdict differs, and with 2 if it could not measure.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	repository, program, state string
	check, plain, full         string
	prepare                    string
	peers                      []peer
	findPeers                  bool
	works                      []string
	count                      int
	seed                       uint64
	paths, subjects            *regexp.Regexp
	agent, patches             string
	spoil, mend                string
	unobserved, eager          bool
	timeout                    time.Duration
}

var errVerdictsDiffer = errors.New("verdicts differ")

func main() {
	o, err := parseOptions()
	if err == nil {
		err = run(o)
	}
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, err)
	if errors.Is(err, errVerdictsDiffer) {
		os.Exit(1)
	}
	os.Exit(2)
}

func parseOptions() (o options, err error) {
	flag.StringVar(&o.program, "program", "", "the actiond to measure (default: build this checkout)")
	flag.StringVar(&o.check, "check", "", "the `names` of actiond's checks, between spaces (default: all that apply)")
	flag.StringVar(&o.plain, "plain", "", "the shell `command` that runs the same tests in place")
	flag.StringVar(&o.full, "full", "", "the `command` that runs them all, whatever is cached (default: -plain)")
	flag.StringVar(&o.prepare, "prepare", "", "a `command` to run in the new clone, such as npm ci")
	flag.Func("peer", "a peer as `name=command`, with {files} for the changed files and {base} for the commit "+
		"before them; may be repeated", func(text string) error {
		name, command, _ := strings.Cut(text, "=")
		if name == "" || command == "" {
			return errors.New("want name=command")
		}
		o.peers = append(o.peers, peer{name, command})
		return nil
	})
	flag.BoolVar(&o.findPeers, "find-peers", true, "also time the peers that are installed and apply")
	works := flag.String("work", "docs,functions",
		"some of docs,functions,commits,breaking,everything,verdicts; for agents' hooks, turns,agents,messages; "+
			"for actiond fix, fixes,undone,mechanical")
	flag.IntVar(&o.count, "n", 10, "edits, commits or runs for each work")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of the edits")
	flag.Func("paths", "edit only the files that match this `regexp`", func(text string) (err error) {
		o.paths, err = regexp.Compile(text)
		return err
	})
	o.subjects = regexp.MustCompile(`(?i)fix|bug|correct|handle|prevent|avoid|crash|panic|regress|don't|do not`)
	flag.Func("subjects", "take for fixes the commits whose subjects match this `regexp`", func(text string) (err error) {
		o.subjects, err = regexp.Compile(text)
		return err
	})
	flag.StringVar(&o.agent, "agent", "", "have this `agent` make the fixes, with your settings, your keys and your money")
	flag.StringVar(&o.patches, "patches", "", "offer the files COMMIT.patch of this `folder` in place of those commits' fixes")
	flag.StringVar(&o.spoil, "spoil", "", "a `command` that makes a mechanical failure, with {files} for a source file")
	flag.StringVar(&o.mend, "mend", "", "the `command` that mends it by hand")
	flag.BoolVar(&o.unobserved, "unobserved", false, "set ACTIOND_OBSERVE=off")
	flag.BoolVar(&o.eager, "eager", false, "set ACTIOND_LEARN=eager, for a machine that has no idle time")
	flag.StringVar(&o.state, "state", "", "keep the clone, home and daemon state in this `folder`, for next time")
	flag.DurationVar(&o.timeout, "timeout", 15*time.Minute, "the longest that one command may take")
	flag.Parse()
	if flag.NArg() != 1 || o.plain == "" || o.count < 1 {
		return o, errors.New("usage: go run ./bench/edits -plain COMMAND [flags] REPOSITORY; -h lists the flags")
	}
	o.repository, o.full, o.works = flag.Arg(0), cmp.Or(o.full, o.plain), strings.Split(*works, ",")
	for _, name := range o.works {
		if allWorks()[name] == nil {
			return o, fmt.Errorf("unknown work %q; -h lists them", name)
		}
	}
	if i := slices.Index(o.works, "commits"); i > 0 { // first, while no cache has seen the last commit
		o.works = slices.Insert(slices.Delete(o.works, i, i+1), 0, "commits")
	}
	return o, nil
}

func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l := &lab{options: o}
	defer l.close()
	if err := l.open(ctx); err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, seed %d. A ratio is actiond's time over the other side's.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), o.seed)
	var differing []string
	for _, name := range o.works {
		fmt.Printf("\n%s\n", name)
		var results tally
		err := allWorks()[name](l, ctx, &results)
		results.print()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		differing = append(differing, results.differing...)
	}
	if len(differing) > 0 {
		return fmt.Errorf("%w after:\n  %s", errVerdictsDiffer, strings.Join(differing, "\n  "))
	}
	return nil
}
