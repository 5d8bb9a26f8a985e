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
)

// checkRemovals doubts a patch that does away with the code about which a check complained.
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
		if f.test || f.After == nil || in.OnlyTestsFailed {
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
}
