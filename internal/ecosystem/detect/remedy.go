package detect

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/sys/git"
)

// Mender turns a tool's command that finds a flaw into the one that mends it. Only changes that the tool calls safe count.
type Mender struct {
	Fits  string // phrases between commas, each a program and words that it must have
	Drops string // the arguments by which it only looks
	Adds  string // after the phrase
	// Signs has what the tool prints if it could mend something. Without any, it always may.
	Signs   []string
	Creates bool // it may have to add files
}

// Remedy is a script that mends what a check finds, with no model.
type Remedy struct {
	Run     string // from the check's folder
	Creates bool
}

// mending is a command that a survey has met, as its mender has changed it.
type mending struct {
	Mender
	dir, text string
}

// RemedyFor returns the remedy for a check that has printed this log, if it has one.
func (c *Catalog) RemedyFor(ctx context.Context, tree *git.Tree, failed check.Check, log string) (Remedy, bool) {
	s := c.surveyCheck(ctx, tree, failed)
	if s.has(Compares) && !s.runsTests() && (s.rewrites() || s.has(unknown, vouched, Builds) && len(s.mendings) == 0) {
		return Remedy{Run: failed.Run, Creates: true}, true
	}
	var remedy Remedy
	helps := false
	for _, m := range s.mendings {
		way, _ := filepath.Rel("/"+failed.Dir, "/"+m.dir) // both are absolute
		remedy.Run += "(cd " + shell.Quote(way) + " && " + m.text + ") || true\n"
		remedy.Creates, helps = remedy.Creates || m.Creates, helps || m.Signs == nil || Mentions(log, m.Signs...)
	}
	return remedy, helps
}

// Regenerates reports whether a check is there to write files of the tree, as a generator or a formatter is.
func (c *Catalog) Regenerates(ctx context.Context, tree *git.Tree, passed check.Check) bool {
	s := c.surveyCheck(ctx, tree, passed)
	return s.rewrites() && !s.runsTests()
}

func (c *Catalog) surveyCheck(ctx context.Context, tree *git.Tree, of check.Check) *survey {
	d := &Detector{Catalog: c, Tree: tree, ctx: ctx, Folders: findManifests(tree, c.Manifests)}
	s := &survey{Detector: d, env: of.Env, seeksMendings: true}
	s.readScript(trail{dir: of.Dir}, of.Run)
	return s
}

func (s *survey) rewrites() bool {
	return s.has(Generates, Rewrites) || s.named == Generates || s.named == Rewrites
}

// runsTests matters because tests could rewrite what they expect.
func (s *survey) runsTests() bool { return s.purpose() == Tests || s.named == Tests }

// noteMending looks at the last of the calls. Those before it matter where they feed it, as with xargs.
func (s *survey) noteMending(dir string, calls []shell.Call) {
	call := calls[len(calls)-1]
	for words := call.Words; len(words) > 0; words = s.Launched(words) {
		mender, end := s.menderOf(words)
		if end == 0 {
			continue
		}
		start := len(call.Written) - len(words)
		mended := slices.Clone(call.Written[:start+1])
		for i, word := range words {
			if i > 0 && !IsAmong(word, mender.Drops) {
				mended = append(mended, call.Written[start+i])
			}
			if i == end-1 && mender.Adds != "" {
				mended = append(mended, mender.Adds)
			}
		}
		text := strings.Join(mended, " ")
		for i := len(calls) - 2; i >= 0 && calls[i].Then == "|"; i-- {
			text = strings.Join(calls[i].Written, " ") + " | " + text
		}
		s.mendings = append(s.mendings, mending{mender, dir, text})
		return
	}
}

// menderOf also returns where its phrase ends in the words, which is 0 if none fits.
func (c *Catalog) menderOf(words []string) (_ Mender, end int) {
	for _, rules := range c.rules {
		for _, mender := range rules.Menders {
			for phrase := range strings.SplitSeq(mender.Fits, ",") {
				wanted := strings.Fields(phrase)
				lacks := func(word string) bool { return !slices.Contains(words[1:], word) }
				if programOf(words[0]) == wanted[0] && !slices.ContainsFunc(wanted[1:], lacks) {
					return mender, max(0, slices.Index(words, wanted[len(wanted)-1])) + 1
				}
			}
		}
	}
	return Mender{}, 0
}
