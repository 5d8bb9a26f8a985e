package match

import (
	"regexp"
	"sync"
)

// Pattern is a regular expression that is compiled only once a text holds its
// literals. Compiling all that a log might need takes longer than reading it.
type Pattern struct {
	outline outline
	Regexp  func() *regexp.Regexp // compiles it, and panics if it is not valid
}

var patterns sync.Map

// Lazy returns the Pattern of a constant source.
func Lazy(source string) *Pattern {
	p, ok := patterns.Load(source)
	if !ok {
		outline, anchored := outlineOf(source)
		p, _ = patterns.LoadOrStore(source, &Pattern{outline, sync.OnceValue(func() *regexp.Regexp {
			if anchored && len(outline) > 1 {
				return regexp.MustCompile("^(?:" + source + ")") // or else ^a|^b is tried at every offset
			}
			return regexp.MustCompile(source)
		})})
	}
	return p.(*Pattern)
}

func (p *Pattern) admits(text []byte) bool { return p.outline.end(text, 0) >= 0 }

// Match reports whether text holds a match.
func (p *Pattern) Match(text []byte) bool { return p.admits(text) && p.Regexp().Match(text) }

// Find returns the first match and then its groups, or nil.
func (p *Pattern) Find(text []byte) [][]byte {
	if !p.admits(text) {
		return nil
	}
	return p.Regexp().FindSubmatch(text)
}

// Replace replaces every match. In with, $1 stands for the first group.
func (p *Pattern) Replace(text, with string) string {
	if !p.admits([]byte(text)) {
		return text
	}
	return p.Regexp().ReplaceAllString(text, with)
}

// AllGroups returns every match of a constant pattern in text, each with its groups.
func AllGroups(source, text string) [][]string {
	return Lazy(source).Regexp().FindAllStringSubmatch(text, -1)
}

// Groups returns the first match of a constant source in text and then its groups, or nil.
func Groups(source, text string) []string {
	if p := Lazy(source); p.admits([]byte(text)) {
		return p.Regexp().FindStringSubmatch(text)
	}
	return nil
}
