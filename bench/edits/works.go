package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"actiond/internal/testing/seeded"
)

// triesPerFailure bounds the search for edits that a test notices.
const triesPerFailure = 5

type work func(*lab, context.Context, *tally) error

func allWorks() map[string]work {
	return map[string]work{
		"docs": harmlessEdits(seeded.Docs), "functions": harmlessEdits(seeded.Function), "commits": (*lab).commits,
		"breaking": (*lab).breaking, "everything": (*lab).everything, "verdicts": (*lab).verdicts,
		"turns": (*lab).turns, "agents": (*lab).agents, "messages": (*lab).messages,
		"fixes": (*lab).fixes, "undone": (*lab).undone, "mechanical": (*lab).mechanical,
	}
}

func (l *lab) newEditor() *seeded.Editor {
	editor := seeded.New(l.clone, l.seed)
	editor.Paths, editor.Stamp = l.paths, time.Now().UnixMilli() // the caches outlive us
	return editor
}

// measureEdit leaves the edit pending.
func (l *lab) measureEdit(ctx context.Context, sides contest, edit seeded.Edit, turn int) (row, error) {
	if err := l.apply(edit); err != nil {
		return row{}, err
	}
	return l.measure(ctx, sides, change{title: edit.String(), files: []string{edit.Path}, base: "HEAD"}, turn)
}

// begin returns to the edits so far, and warms the sides up there.
func (l *lab) begin(ctx context.Context, sides contest) error {
	if _, err := l.checkOut(ctx, editsBranch); err != nil {
		return err
	}
	return l.warmUp(ctx, sides.others, true)
}

func harmlessEdits(kind seeded.Kind) work {
	return func(l *lab, ctx context.Context, results *tally) error {
		if _, err := l.checkOut(ctx, editsBranch); err != nil {
			return err
		}
		sides, editor := contest{others: l.plainAndPeers(ctx)}, l.newEditor()
		if err := l.warmUp(ctx, sides.others, true); err != nil {
			return err
		}
		for turn := range l.count {
			edit, err := editor.Next(kind)
			if err != nil {
				return err
			}
			r, err := l.measureEdit(ctx, sides, edit, turn)
			if err != nil {
				return err
			}
			results.add(r)
			conclude := l.keep
			if r.theirs[0].verdict != passed {
				fmt.Println("    undone, since it was not harmless")
				conclude = l.undo
			}
			if err := errors.Join(conclude(), l.noteWarm(sides.others)); err != nil {
				return err
			}
			l.runCheck(ctx) // what reads git's history runs again after our commit, which is no part of the next edit
		}
		return nil
	}
}

func (l *lab) commits(ctx context.Context, results *tally) error {
	withBase := strconv.Itoa(l.count + 1)
	listing, err := l.git("log", "--first-parent", "--reverse", "--format=%h %s", "-n", withBase, originalTip)
	if err != nil {
		return err
	}
	titles := strings.Split(listing, "\n")
	if len(titles) < 2 {
		return errors.New("the repository has only one commit; fetch more of its history")
	}
	if len(l.notes.WarmAt) > 0 {
		fmt.Println("  this state has seen later commits, so both sides may have results cached; a new one is fairer")
	}
	base := strings.Fields(titles[0])[0]
	if _, err := l.checkOut(ctx, base); err != nil {
		return err
	}
	sides := contest{others: l.plainAndPeers(ctx)}
	if err := l.warmUp(ctx, sides.others, false); err != nil {
		return err
	}
	for turn, title := range titles[1:] {
		c, err := l.replay(ctx, base, title)
		if err != nil {
			return err
		}
		r, err := l.measure(ctx, sides, c, turn)
		if err != nil {
			return err
		}
		results.add(r)
		base = strings.Fields(title)[0]
	}
	return l.noteWarm(sides.others)
}

func (l *lab) replay(ctx context.Context, base, title string) (change, error) {
	c := change{title: fmt.Sprintf("%.60s", title), base: base}
	prepared, err := l.checkOut(ctx, strings.Fields(title)[0])
	if err != nil {
		return c, err
	}
	if prepared {
		c.title += " (new dependencies, whose installation is timed only for actiond)"
	}
	names, err := l.git("diff", "--name-only", "--no-renames", "-z", base, "HEAD")
	c.files = strings.FieldsFunc(names, func(r rune) bool { return r == 0 })
	return c, err
}

func (l *lab) breaking(ctx context.Context, results *tally) error {
	sides, editor := contest{flags: []string{"--fail-fast"}, others: []peer{{"plain", l.plain}}}, l.newEditor()
	if err := l.begin(ctx, sides); err != nil {
		return err
	}
	for tries := 0; len(results.rows) < l.count && tries < triesPerFailure*l.count; tries++ {
		edit, err := editor.Next(seeded.Crash)
		if err != nil {
			return err
		}
		r, err := l.measureEdit(ctx, sides, edit, len(results.rows))
		if err := errors.Join(err, l.undo()); err != nil {
			return err
		}
		if r.theirs[0].verdict == failed || r.differs() {
			results.add(r)
		} else {
			fmt.Printf("  %s: no test fails, so it does not count\n", edit)
		}
		l.runCheck(ctx) // the next edit starts from a pass, not from this failure
	}
	return nil
}

func (l *lab) everything(ctx context.Context, results *tally) error {
	sides := contest{flags: []string{"--force"}, others: []peer{{"full", l.full}}}
	if err := l.begin(ctx, sides); err != nil {
		return err
	}
	for turn := range l.count {
		r, err := l.measure(ctx, sides, change{title: fmt.Sprint("run ", turn+1)}, turn)
		if err != nil {
			return err
		}
		results.add(r)
	}
	return nil
}

func (l *lab) verdicts(ctx context.Context, results *tally) error {
	sides, editor, kinds := contest{others: []peer{{"full", l.full}}}, l.newEditor(), seeded.Breaking()
	if err := l.begin(ctx, sides); err != nil {
		return err
	}
	for len(results.rows) < l.count {
		turn := len(results.rows)
		edit, err := editor.Next(kinds[turn%len(kinds)])
		if errors.Is(err, seeded.ErrNoPlace) && len(kinds) > 1 {
			fmt.Printf("  %v\n", err)
			kinds = slices.Delete(kinds, turn%len(kinds), turn%len(kinds)+1)
			continue
		}
		if err != nil {
			return err
		}
		r, err := l.measureEdit(ctx, sides, edit, turn)
		if err := errors.Join(err, l.undo()); err != nil {
			return err
		}
		results.add(r)
	}
	return nil
}
