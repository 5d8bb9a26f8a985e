package guard

import (
	"path"
	"slices"
	"strings"
)

var (
	// Go leaves these out of the build by their names.
	outOfBuild = pattern(`(^|/)([_.][^/]*|testdata)/.*\.go$|(^|/)[_.][^/]*\.go$|_(aix|android|darwin|dragonfly|freebsd|illumos|ios|js|netbsd|openbsd|plan9|solaris|wasip1|windows|linux|386|amd64|arm|arm64|wasm|s390x|riscv64|mips\w*|ppc64\w*)\.go$`)
	public     = pattern(`^(func (\([^)]*\) )?[A-Z]|(export|pub|public) |(async )?(def|class) [a-zA-Z])`)
	stub       = pattern(`\b(todo|unimplemented)!|\bNotImplemented(Error|Exception)|\bUnsupportedOperationException|(?i:(panic|Error)\(["'](todo|unimplemented|not (yet )?implemented))`)
	swallows   = pattern(`^except( \(?(Base)?Exception\)?( as \w+)?)?: ?(pass|continue|return\b.*)|\bcatch ?(\([^)]*\))? ?\{ ?\}|suppress\((Base)?Exception\)|(^|\{ ?|_ = )recover\(\)|\.catch\(\(\w*\) => \{ ?\}\)`)
)

// checkRemovals doubts a patch that does away with the code, or the error, about which a check complained.
func (in *inspection) checkRemovals() {
	before, after := in.sourceNames()
	declaresMore := false // then a name that is gone may have been replaced
	for name := range after {
		declaresMore = declaresMore || !before[name]
	}
	for _, f := range in.files {
		if !IsCode(f.Path) || f.inline {
			continue
		}
		if f.After == nil && !in.isMoved(f) {
			in.object(Review, f.Path, 0, "it deletes a file, and with it whatever a check found there")
		}
		if f.test || f.After == nil {
			continue
		}
		for _, l := range f.removed {
			if name, _ := declares(l); name != "" && !after[name] && !declaresMore && public().MatchString(l.bare) {
				in.object(Review, f.Path, l.number, "it removes what others may use: %s", l.code)
			}
		}
		in.checkDisabledCode(f)
	}
}

func (in *inspection) isMoved(deleted *file) bool {
	return slices.ContainsFunc(in.files, func(f *file) bool {
		return f.Before == nil && IsCode(f.Path) && usesBraces(f.Path) == usesBraces(deleted.Path) && f.test == deleted.test &&
			(!outOfBuild().MatchString(f.Path) || path.Base(f.Path) == path.Base(deleted.Path) && outOfBuild().MatchString(deleted.Path))
	})
}

func (in *inspection) checkDisabledCode(f *file) {
	removed := map[string]bool{}
	for _, l := range f.removed {
		removed[l.code] = true
	}
	for _, l := range f.addedText() {
		if code := strings.TrimLeft(l.text, "/# \t"); code != l.text && removed[code] {
			in.object(Review, f.Path, l.number, "it comments code out: %s", l.text)
		}
	}
	for i, l := range f.added {
		withNext := l.bare
		if i+1 < len(f.added) && f.added[i+1].number == l.number+1 {
			withNext += " " + f.added[i+1].bare
		}
		if stub().MatchString(l.code) {
			in.object(Review, f.Path, l.number, "it leaves a stub: %s", l.code)
		} else if swallows().MatchString(withNext) || dropsError(f.added[i:]) {
			in.object(Review, f.Path, l.number, "it swallows every error: %s", l.code)
		}
	}
}

var catchesAll = pattern(`\bcatch ?(?:\(([\w$]+)(?:: \w+)?\))? ?\{$|^except(?: (?:Base)?Exception(?: as (\w+))?)?:$`)

// dropsError reports whether the lines start with a handler of all errors that neither raises one nor looks at it.
func dropsError(lines []line) bool {
	match := catchesAll().FindStringSubmatch(lines[0].bare)
	if match == nil {
		return false
	}
	name := match[1] + match[2]
	for i, l := range lines[1:] {
		if l.tokens[0] == "}" && l.depth <= lines[1].depth || l.depth < lines[1].depth {
			return i > 0
		}
		if slices.Contains(l.tokens, "throw") || slices.Contains(l.tokens, "raise") || name != "" && strings.Contains(l.code, name) {
			return false
		}
	}
	return len(lines) > 1
}
