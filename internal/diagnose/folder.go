package diagnose

import (
	"bytes"
	"path"

	"actiond/internal/logs/match"
)

// folderAt returns the folder of the repository in which a workspace's or a
// Makefile's runner started the tool that printed line i, or "" if none says so.
func (a *analysis) folderAt(i int) string {
	const reach = 500 // lines
	if prefixes, _, found := bytes.Cut(a.mask(i).text, a.lines[i].body); found {
		if prefix := match.Lazy(`(?:^| )` + pnpmPrefix).Find(prefixes); prefix != nil {
			return path.Join(a.opts.Dir, string(prefix[1]))
		}
	}
	folder, left := "", 0
	for j := i - 1; folder == "" && j > i-reach && a.follows(j+1); j-- {
		switch body := a.lines[j].body; {
		case hasAnyPrefix(body, "> "):
			folder = a.firstGroup(`^> \S*@\S* \S+ (/.*)`, j)
		case !hasAnyPrefix(body, "make", "gmake"):
		case a.lines[j].matches(`: Leaving directory `):
			left++
		case a.lines[j].matches(`: Entering directory `):
			if left--; left < 0 {
				folder = a.firstGroup(`directory .(.*)'$`, j)
			}
		}
	}
	// npm names the workspace only when its script has failed.
	for j := i + 1; folder == "" && j < i+reach && a.follows(j) && !isEcho(a.lines[j].body); j++ {
		if hasAnyPrefix(a.lines[j].body, "npm e") {
			folder = a.firstGroup(`^npm error location (.*)`, j)
		}
	}
	if folder == "" {
		return ""
	}
	if folder, inside := a.paths.inCheckout(slashed(folder) + "/"); inside && !isForeign(folder) {
		return path.Clean(folder)
	}
	return ""
}

func (a *analysis) firstGroup(pattern string, i int) string {
	if groups := match.Lazy(pattern).Find(a.mask(i).body); groups != nil {
		return string(groups[1])
	}
	return ""
}
