package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

// contest is who is timed in a work.
type contest struct {
	flags  []string // of `actiond check`
	others []peer   // actiond must give the verdict of the first
}

// row is one change with each side's result.
type row struct {
	change
	contest
	ours   result
	theirs []result
}

// differs counts a command that never ends as a failed one.
func (r row) differs() bool {
	final := strings.NewReplacer(timedOut, failed).Replace
	return final(r.ours.verdict) != final(r.theirs[0].verdict)
}

// measure runs every side, in an order that turns round from one row to the next.
func (l *lab) measure(ctx context.Context, sides contest, c change, turn int) (row, error) {
	r := row{change: c, contest: sides, theirs: make([]result, len(sides.others))}
	steps := []func(){func() { r.ours = l.runCheck(ctx, sides.flags...) }}
	for i, other := range sides.others {
		steps = append(steps, func() { r.theirs[i] = l.shell(ctx, other.commandFor(c)) })
	}
	if turn%2 == 1 {
		slices.Reverse(steps)
	}
	for _, step := range steps {
		step()
	}
	if ctx.Err() == nil && r.differs() {
		why := l.execute(ctx, l.program, "why")
		fmt.Fprintf(os.Stderr, "--- actiond\n%s\n--- actiond why\n%s\n--- %s\n%s\n",
			r.ours.tail(), why.tail(), sides.others[0].name, r.theirs[0].tail())
	}
	return r, ctx.Err()
}

// warmUp has every side see the present commit, unless it is the last that this side saw.
func (l *lab) warmUp(ctx context.Context, others []peer, mustPass bool) error {
	head, err := l.git("rev-parse", "HEAD")
	if err != nil {
		return err
	}
	ours := l.runCheck(ctx)
	fmt.Printf("  warming up: actiond %s\n", ours.describe())
	if mustPass && ours.verdict != passed {
		return fmt.Errorf("actiond must pass before any edit, but says %s:\n%s", ours.verdict, ours.tail())
	}
	for i, other := range others {
		if l.notes.WarmAt[other.command] == head || strings.Contains(other.command, "{files}") {
			continue
		}
		theirs := l.shell(ctx, other.commandFor(change{base: "HEAD"}))
		fmt.Printf("  warming up: %s %.2fs %s\n", other.name, theirs.took.Seconds(), theirs.verdict)
		if mustPass && i == 0 && theirs.verdict != passed {
			return fmt.Errorf("%q must pass before any edit:\n%s", other.command, theirs.tail())
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return l.noteWarm(others)
}

func (l *lab) noteWarm(others []peer) error {
	head, err := l.git("rev-parse", "HEAD")
	if err != nil {
		return err
	}
	for _, other := range others {
		l.notes.WarmAt[other.command] = head
	}
	return l.saveNotes()
}
