package diagnose

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"actiond/internal/core/finding"
	"actiond/internal/diagnose/rules"
	"actiond/internal/logs/match"
)

// locate finds the repository's files that the passage names.
func (a *analysis) locate(f *failure) {
	var places, starts []place // where it failed; where its test starts
	for _, i := range f.nearestFirst(f.passage[:min(len(f.passage), 300)]) {
		if f.rule != nil && f.rule.InnermostLast && len(places)+len(starts) > 0 && bytes.HasPrefix(a.lines[i].body, []byte("---")) {
			break // captured output follows
		}
		switch {
		case len(placesIn(a.lines[i].body)) == 0:
		case i == f.suiteLine:
			starts = placesIn(a.mask(i).body)
		default:
			places = append(places, placesIn(a.mask(i).body)...)
		}
	}
	if f.rule != nil && f.rule.InnermostLast {
		slices.Reverse(places)
	}
	places = append(places, starts...)
	slices.SortStableFunc(places, func(x, y place) int { return min(y.line, 1) - min(x.line, 1) })
	if file := f.fields["file"]; file != "" {
		number, _ := strconv.Atoi(f.fields["line"])
		if at := slices.IndexFunc(places, func(p place) bool { return p.file == file }); number == 0 && at >= 0 {
			number = places[at].line
		}
		places = slices.Insert(places, 0, place{file, number})
	}
	if suite := f.fields["suite"]; suite != "" {
		places = append(places, place{suite, 0})
	}
	a.adopt(f, places)
	// For an error inside a library's template, gcc names the line that led there above it.
	if above := f.head - 1; len(f.files) == 0 && a.follows(f.head) && bytes.HasSuffix(a.lines[above].body, []byte("required from here")) {
		a.adopt(f, placesIn(a.mask(above).body))
	}
	if len(f.files) == 0 {
		a.adopt(f, a.buildStepAfter(f.head))
	}
	if f.rule != nil && f.rule.Message != "" && len(f.files) > 0 {
		f.fields["msg"] = strings.ReplaceAll(f.rule.Message, "{file}", f.files[0])
	}
}

// nearestFirst starts the lines of a guess at its headline: what stands further above may be another complaint.
func (f *failure) nearestFirst(passage []int) []int {
	at := slices.Index(passage, f.headline)
	if f.strength() > rules.Cause || at < 0 {
		return passage
	}
	above := slices.Clone(passage[:at])
	slices.Reverse(above)
	return slices.Concat(passage[at:], above)
}

// locateManifest gives a failure of dependencies or of a build the manifest or lock file that its passage names first.
func (a *analysis) locateManifest(f *failure) {
	const manifest = `(?:^|[\s"'\x60(])((?:[\w.@-]+/)*(?:go\.(?:mod|sum)|package(?:-lock)?\.json|pnpm-lock\.yaml|\w+\.lock|` +
		`(?:Cargo|pyproject)\.toml|requirements[\w-]*\.txt|composer\.json|pubspec\.yaml|pom\.xml|(?:Gem|Pod)file))\b`
	if f.kind.Category != finding.Dependency && f.kind != rules.Build {
		return
	}
	for _, i := range slices.Concat([]int{f.headline}, f.passage[:min(len(f.passage), 20)]) {
		if len(f.files) == 0 {
			a.adopt(f, []place{{a.firstGroup(manifest, i), 0}})
		}
	}
}

// takeLineFromMessage completes a file's place from a parser's own words.
func (f *failure) takeLineFromMessage() {
	if len(f.files) > 0 && f.line == 0 {
		if found := match.Groups(`\bline (\d+),? col`, f.fields["msg"]); found != nil {
			f.line, _ = strconv.Atoi(found[1]) // too many digits are no line
		}
	}
}

// buildStepAfter returns the instruction of a Dockerfile that BuildKit quotes beside a failure.
func (a *analysis) buildStepAfter(head int) []place {
	const reach = 60 // lines
	for i := max(0, head-reach/4); i < head+reach && (i <= head || a.follows(i)); i++ {
		if found := match.Lazy(`^(\S*(?:Docker|Container)file[\w.-]*):(\d+)$`).Find(a.lines[i].body); found != nil {
			number, _ := strconv.Atoi(string(found[2])) // too many digits are no line
			return []place{{a.masker.string(string(found[1])), number}}
		}
	}
	return nil
}

// adopt makes the places that lie in the repository the files of f.
func (a *analysis) adopt(f *failure, places []place) {
	for _, p := range places {
		path, ok := a.paths.resolveIn(f.dir, p.file, f.fields["package"])
		if !ok || slices.Contains(f.files, path) {
			continue
		}
		if len(f.files) == 1 && strings.HasSuffix(path, "/"+f.files[0]) && p.line == f.line && p.line > 0 {
			f.files[0] = path // the same place, spelled in full
			continue
		}
		if f.files = append(f.files, path); len(f.files) == 1 {
			f.line = p.line
		} else if len(f.files) == maxSuspects {
			break
		}
	}
}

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
