package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"actiond/internal/testing/seeded"
)

// mechanical edits a function, lets -spoil make the checks fail, and times `actiond fix --apply` beside -mend and -plain.
func (l *lab) mechanical(ctx context.Context, results *tally) error {
	if l.spoil == "" || l.mend == "" {
		return errors.New("it needs -spoil and -mend")
	}
	sides, editor := contest{others: []peer{{"by hand", l.mend + " && " + l.plain}}}, l.newEditor()
	if err := l.begin(ctx, sides); err != nil {
		return err
	}
	for tries := 0; len(results.rows) < l.count && tries < triesPerFailure*l.count; tries++ {
		edit, err := editor.Next(seeded.Function)
		if err == nil {
			err = l.apply(edit)
		}
		if err != nil {
			return err
		}
		err = l.mendBothWays(ctx, sides, change{title: edit.String(), files: []string{edit.Path}}, results)
		undoErr := l.undo()
		_, resetErr := l.git("reset", "-q", "--hard")
		if err := errors.Join(err, undoErr, resetErr); err != nil {
			return err
		}
	}
	return nil
}

func (l *lab) mendBothWays(ctx context.Context, sides contest, c change, results *tally) error {
	if spoiling := l.shell(ctx, peer{"spoil", l.spoil}.commandFor(c)); spoiling.verdict != passed {
		return fmt.Errorf("%s: %s", l.spoil, spoiling.tail())
	}
	spoiled, err := l.git("stash", "create")
	if err != nil {
		return err
	}
	// Each side has told its user of the failure before the clock starts.
	if l.runCheck(ctx).verdict != failed || l.shell(ctx, l.plain).verdict != failed {
		fmt.Printf("  %s: nothing fails, so it does not count\n", c.title)
		return ctx.Err()
	}
	var ours, theirs result
	steps := []func(){
		func() { theirs = l.shell(ctx, sides.others[0].command) },
		func() { ours = l.fixAndConfirm(ctx) },
	}
	if len(results.rows)%2 == 1 { // the first warms caches for the second
		slices.Reverse(steps)
	}
	for _, step := range steps {
		if _, err := l.git("restore", "--source", spoiled, "."); err != nil {
			return err
		}
		step()
		l.awaitWorkspaces(ctx)
	}
	results.add(row{c, sides, ours, []result{theirs}})
	return ctx.Err()
}

func (l *lab) fixAndConfirm(ctx context.Context) result {
	ours := l.execute(ctx, l.program, slices.Concat([]string{"fix", "--apply", "--no-agent"}, strings.Fields(l.check))...)
	if ours.verdict == passed {
		ours.verdict = l.shell(ctx, l.plain).verdict
	} else {
		fmt.Println(ours.tail())
	}
	return ours
}
