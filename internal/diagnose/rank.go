package diagnose

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"unicode"

	"actiond/internal/core/finding"
	"actiond/internal/diagnose/frame"
	"actiond/internal/diagnose/rules"
)

// What is added to the strength of a rule, or to the alarm in a line's words.
const (
	nearBonus     = 2.5 // at the end of the step; it fades over nearLines
	nearLines     = 12.0
	lateBonus     = 2.0 // likewise, over lateLines
	lateLines     = 200.0
	redBonus      = 1.0
	taggedBonus   = 3.0
	firstStepGain = 1.0 // later steps often fail because the first did
	familiarCost  = 6.0
	survivedCost  = 1.5 // a tool reported success afterwards
	asideCost     = 5.0 // it is in a step after the failed one
	asideProof    = 3.0 // given back to a tool's own report
	detailBonus   = 1.0 // lines hang from it, or it names a place in the source
	diskFullBonus = 2.5 // it breaks whatever runs after it, however much later
	wrapUpCost    = 3.5
	ownLineBonus  = 2.0 // it or its details name a line of the project's own
	vagueCost     = 2.5

	// provenScore lifts a tool's own report of a failure above all guesses,
	// unless the job went on for more than provenReach lines without minding it.
	provenScore = 100.0
	provenReach = 200
	tieBreak    = 0.1 // some compilers print errors and warnings in one form

	failedScore             = 8.0      // what a guess needs to call a log failed
	shortLog, shortLogBonus = 100, 2.0 // lines; how much less it needs there
	strongScore             = 9.0      // what it needs to say more than that the job ran out of time
)

// candidate is a line that may say why the job failed.
type candidate struct {
	rule       *rules.Rule // nil for a line that only its words or its place single out
	head, last int
	score      float64
	merit      float64 // the part of a guess's score that is not owed to its place
}

func (c candidate) proven() bool { return c.score >= provenScore }

// strength is 0 for a line that no rule knows.
func (c candidate) strength() rules.Strength {
	if c.rule == nil {
		return 0
	}
	return c.rule.Strength
}

// rank returns the candidates, the likeliest cause first, or none if the log shows no failure.
func (a *analysis) rank() []candidate {
	candidates := a.candidates()
	lastSuccess := a.measure()
	nearest := map[*rules.Rule]float64{}
	for _, c := range candidates {
		if d, ok := nearest[c.rule]; !ok || a.lines[c.last].distance < d {
			nearest[c.rule] = a.lines[c.last].distance
		}
	}
	failed, open := a.ending == frame.Failed, map[*rules.Rule][]*candidate{}
	for i := range candidates {
		c := &candidates[i]
		familiar, survived := a.isFamiliar(*c), c.last < lastSuccess[a.lines[c.head].step]
		l := &a.lines[c.head]
		minded := c.strength() == rules.FailedTest || c.strength() == rules.Listed || nearest[c.rule] <= provenReach
		if c.strength() >= rules.Listed && minded && !familiar && !l.aside {
			c.score, failed = provenScore+float64(c.strength())+when(l.tagged && c.strength() == rules.Diagnostic, tieBreak), true
			continue
		}
		c.score = a.guess(c) - when(familiar, familiarCost) - when(survived, survivedCost)
		if !familiar && !survived && c.strength() > rules.Aftermath && !a.linksExceptions(c.last+2) {
			open[c.rule] = append(open[c.rule], c)
		}
		failed = failed || !familiar && !survived && a.provesFailure(*c)
	}
	if !failed {
		return nil
	}
	for _, alike := range open {
		a.favourFirst(alike)
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return cmp.Compare(y.score, x.score) })
	return candidates
}

// favourFirst ranks a series of one rule's guesses together, the first before the
// best: later ones often follow from it, and score higher only for being nearer the end.
func (a *analysis) favourFirst(alike []*candidate) {
	const reach, slack, nudge = 100, 1.0, 0.01 // lines between two; merit that the earlier may lack
	for end := len(alike); end > 0; {
		start, best := end-1, alike[end-1].score
		for ; start > 0; start-- {
			c, next := alike[start-1], alike[start]
			if next.head-c.last > reach || a.lines[c.head].step != a.lines[next.head].step || c.merit+slack < next.merit {
				break
			}
			best = max(best, c.score)
		}
		for _, c := range alike[start:end] {
			c.score = max(c.score, best-nudge)
		}
		if end-start > 1 && alike[start].strength() != rules.Cause { // of one cause, the fullest wording says most
			alike[start].score = best + nudge
		}
		end = start
	}
}

// namesOwnLine reports whether line i, or one of the first that hang from it, names a line in the project.
func (a *analysis) namesOwnLine(i int) bool {
	const reach = 6
	for j, last := i, a.hangingEnd(nil, i, reach); j <= last; j++ {
		for _, p := range placesIn(a.lines[j].body) {
			if _, own := a.paths.resolve(p.file, ""); own && p.line > 0 {
				return true
			}
		}
	}
	return false
}

func when(condition bool, value float64) float64 {
	if condition {
		return value
	}
	return 0
}

func (a *analysis) candidates() []candidate {
	var found []candidate
	for i := 0; i < len(a.lines); i++ {
		l := &a.lines[i]
		if !l.inFocus || l.blank() || l.Boilerplate {
			continue
		}
		c := candidate{rule: a.ruleAt(i), head: i, last: i}
		switch {
		case c.rule == nil:
			if isFrame(l.body) || !hasLetter(l.body) || l.Alarm == 0 && !l.red && !l.tagged && (l.familiar || !a.isLastWord(i)) {
				continue
			}
		case c.rule.Name == rules.GoTest:
			c.last = a.goTestEnd(i)
		case c.rule.Strength > rules.Aftermath:
			c.last = a.passageEnd(c.rule, i)
		}
		if i = c.last; a.wrapsUp(c) {
			for j := c.head; j <= c.last; j++ {
				a.lines[j].wrapUp = true
			}
		}
		// A list of like complaints is one finding.
		if n := len(found) - 1; n >= 0 && c.strength() == rules.Suspicious && found[n].rule == c.rule && found[n].last == c.head-1 {
			found[n].last = c.last
		} else {
			found = append(found, c)
		}
	}
	return found
}

// wrapsUp reports whether a passage is a build tool's or a script's way to say that what it ran failed.
func (a *analysis) wrapsUp(c candidate) bool {
	relays := func(rule *rules.Rule) bool { return rule.Name == rules.TaskRunner }
	return c.rule != nil && (c.rule.WrapsUp || c.rule.Strength == rules.Thrown && c.rule.Kind.Category == finding.Unknown &&
		(slices.ContainsFunc(a.lines[c.head].Rules, relays) || slices.ContainsFunc(a.lines[c.last].Rules, relays)))
}

func hasLetter(text []byte) bool { return bytes.ContainsFunc(text, unicode.IsLetter) }

// isLastWord reports whether line i is the last that a command printed before it failed.
func (a *analysis) isLastWord(i int) bool {
	for i++; a.follows(i); i++ {
		if l := &a.lines[i]; hasLetter(l.body) && !l.Boilerplate && !l.familiar && !isFrame(l.body) {
			return a.ruleAt(i) != nil && l.aftermath()
		}
	}
	return true
}

// measure sets each line's distance, and returns each step's last report of success.
func (a *analysis) measure() map[*frame.Step]int {
	const indentedLine = 0.4 // it often belongs to the line above
	const detour = 2         // the step's very end is a surer sign than a failure on the way
	lastSuccess := map[*frame.Step]int{}
	var step *frame.Step
	distance := 0.0
	for i := len(a.lines) - 1; i >= 0; i-- {
		l := &a.lines[i]
		if !l.inFocus {
			continue
		}
		if l.step != step && l.step.Ending == frame.Failed {
			step, distance = l.step, 0
		}
		l.distance = distance
		switch {
		case l.aftermath() || l.wrapUp:
			distance = min(distance, detour)
		case l.Success && lastSuccess[l.step] == 0:
			lastSuccess[l.step] = i
			distance++
		case !hasLetter(l.body) || isFrame(l.body) || l.familiar || l.Boilerplate:
		case l.indent() > 0:
			distance += indentedLine
		default:
			distance++
		}
		distance += float64(l.gap)
	}
	return lastSuccess
}

// guess scores a candidate that no tool vouches for.
func (a *analysis) guess(c *candidate) float64 {
	l := &a.lines[c.head]
	score := l.Alarm + when(l.red, redBonus)
	if l.tagged {
		score = max(score, taggedBonus) + 1
	}
	switch {
	case c.rule == nil:
	case c.rule.Strength == rules.Aftermath:
		return float64(rules.Aftermath) + 1.5 + 1/(2+l.distance) - when(l.aside, asideCost)
	default:
		score = min(float64(c.rule.Strength), float64(rules.Thrown)) + score/8 - when(l.wrapUp, wrapUpCost) + when(c.rule.Kind == rules.DiskFull, diskFullBonus)
	}
	if c.last > c.head || a.follows(c.head+1) && a.lines[c.head+1].indent() > l.indent() && !a.lines[c.head+1].blank() || len(placesIn(l.body)) > 0 {
		score += detailBonus
	}
	score += when((c.rule != nil || l.Alarm > 0) && a.namesOwnLine(c.head), ownLineBonus) - when(l.Vague && c.last == c.head, vagueCost)
	c.merit = score
	if l.aside {
		return score + lateBonus - asideCost + when(c.strength() >= rules.Listed, asideProof)
	}
	distance := a.lines[c.last].distance
	score += nearBonus*math.Exp(-distance/nearLines) + lateBonus*math.Exp(-distance/lateLines)
	return score + when(len(a.failedSteps) > 1 && l.step == a.failedSteps[0], firstStepGain)
}

// isFamiliar reports whether the passing run printed the whole passage too.
func (a *analysis) isFamiliar(c candidate) bool {
	for i := c.head; i <= c.last; i++ {
		if !a.lines[i].familiar && !a.lines[i].blank() {
			return false
		}
	}
	return true
}

// provesFailure reports whether a guess is enough to call a log failed when nothing else says how it ended.
func (a *analysis) provesFailure(c candidate) bool {
	l := &a.lines[c.head]
	if l.step.Ending == frame.Passed {
		return false
	}
	if c.strength() == rules.Aftermath {
		return a.lines[c.last].distance <= provenReach
	}
	// A short log that is handed in is one command's, and seldom holds an error that was survived.
	return c.score >= failedScore-when(a.total <= shortLog, shortLogBonus) && (c.rule != nil || l.tagged || l.Alarm >= 4)
}
