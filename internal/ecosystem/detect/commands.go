package detect

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// Role is what a command does for a project's CI. The name of a built-in is a role too: the command is that check.
type Role string

// The roles that are not built-ins.
const (
	Tests     Role = "tests"
	Lints     Role = "lints"
	Compiles  Role = "compiles"  // only to see that it works
	Builds    Role = "builds"    // what later commands may use
	Generates Role = "generates" // sources, which the project may have committed
	Rewrites  Role = "rewrites"  // files, and so judges only where they are compared afterwards
	Compares  Role = "compares"  // the files with git's
	Asserts   Role = "asserts"   // something about what earlier commands have left
	Touches   Role = "touches"   // the files that it names, which decide what that means
	Idles     Role = "idles"     // it prints, reports or moves about

	Installs  Role = "installs"  // what our set-ups or this machine stand for
	Provides  Role = "provides"  // something else that tests may need, by changing the machine or reaching out of it
	Publishes Role = "publishes" // or deploys
	Measures  Role = "measures"  // speed, or fuzzes
	Asks      Role = "asks"      // a service, whose answer changes while the tree does not
	unknown   Role = ""
)

// Commands has, for each role, phrases between commas. A phrase fits a command that starts with its
// first word and has the others anywhere; one with a * at its end fits all that start so.
// One that ends in $ fits only a command without further arguments. The longest counts.
type Commands map[Role]string

type usage struct {
	words    []string
	role     Role
	language string
}

func (c *Catalog) learnCommands(rules Rules) {
	for role, list := range rules.Commands {
		for text := range strings.SplitSeq(list, ",") {
			words := strings.Fields(text)
			c.phrases[words[0]] = append(c.phrases[words[0]], usage{words[1:], role, rules.Name})
		}
	}
	for text := range strings.SplitSeq(rules.Launchers, ",") {
		if words := strings.Fields(text); len(words) > 0 {
			c.launchers = append(c.launchers, words)
		}
	}
}

// roleOf looks a command up. Of two phrases that are as long, the one that keeps it from running counts.
func (c *Catalog) roleOf(words []string) (best usage) {
	weight := -1
	for _, candidate := range c.phrases[programOf(words[0])] {
		lacks := func(wanted string) bool {
			if wanted == "$" {
				return slices.ContainsFunc(words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
			}
			start, isOpen := strings.CutSuffix(wanted, "*")
			return !slices.ContainsFunc(words[1:], func(word string) bool {
				return word == wanted || isOpen && strings.HasPrefix(word, start)
			})
		}
		own := 2 * len(candidate.words)
		if candidate.role.forbids() {
			own++
		}
		isBetter := own > weight || own == weight && candidate.role > best.role // whatever the order of the map
		if isBetter && !slices.ContainsFunc(candidate.words, lacks) {
			best, weight = candidate, own
		}
	}
	return best
}

// RoleOfCall looks up the program that a command starts, behind any launchers. It follows no task or script.
func (c *Catalog) RoleOfCall(words []string) (role Role, language, program string) {
	found := c.roleOf(words)
	if rest := c.Launched(words); len(found.words) == 0 && len(rest) > 0 {
		return c.RoleOfCall(rest)
	}
	return found.role, found.language, programOf(words[0])
}

func (r Role) forbids() bool {
	return r == Installs || r == Provides || r == Publishes || r == Measures || r == Asks
}

// programOf returns a program's name without its folder and version, also of one that is named by its package.
func programOf(word string) string {
	if at := strings.LastIndexByte(word, '@'); at > 0 {
		word = word[:at]
	}
	name := path.Base(word)
	if isMajor := len(name) == 2 && name[0] == 'v' && unicode.IsDigit(rune(name[1])); isMajor {
		name = path.Base(path.Dir(word))
	}
	if strings.HasPrefix(name, "python") && strings.Trim(name[len("python"):], "0123456789.") == "" {
		return "python"
	}
	return name
}

// Launched returns the command that a launcher such as `npx` or `env` starts, or nothing if the words are no such.
func (c *Catalog) Launched(words []string) (rest []string) {
	for _, launcher := range c.launchers {
		if len(words) <= len(launcher) || programOf(words[0]) != launcher[0] ||
			!slices.Equal(words[1:len(launcher)], launcher[1:]) {
			continue
		}
		rest = words[len(launcher):]
		// Its own options and their values end at the first program that is known.
		known := slices.IndexFunc(rest, c.isTool)
		for len(rest) > 0 && (strings.HasPrefix(rest[0], "-") || isAssignment(rest[0]) || IsNumber(rest[0])) {
			if known > 0 && strings.HasPrefix(rest[0], "-") && !isScriptName(rest[min(1, len(rest)-1)]) {
				for known+1 < len(rest) && rest[known] == rest[known+1] { // as in `--with ruff ruff`
					known++
				}
				return rest[known:]
			}
			rest, known = rest[1:], known-1
		}
		return rest
	}
	return nil
}

// isAssignment tells NAME=value from a package with a range of versions, such as npm@>=10.
func isAssignment(word string) bool {
	name, _, hasValue := strings.Cut(word, "=")
	return hasValue && !strings.Contains(name, "@")
}

// isTool reports whether a word names a program that we know, other than the shell's small ones.
func (c *Catalog) isTool(word string) bool {
	isSpecial := func(known usage) bool { return known.role != Idles && known.role != Asserts && known.role != Touches }
	return c.tasksOf(word) != nil || slices.ContainsFunc(c.phrases[programOf(word)], isSpecial)
}

// IsNumber reports whether a word starts with a digit.
func IsNumber(word string) bool { return word != "" && unicode.IsDigit(rune(word[0])) }

func isScriptName(word string) bool {
	return IsAmong(path.Ext(word), ".sh .bash .py .js .mjs .cjs .ts .mts .rb .go .php .pl")
}

// roleOfName guesses from the name of a task or script what it is for. The first word that says something counts,
// but a word for publishing always does.
func roleOfName(name string) Role {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	has := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return IsAmong(word, list) })
	}
	switch {
	case has("deploy publish release upload push ship notify"):
		return Publishes
	case has("bench benchmark benchmarks fuzz fuzzer fuzzing perf"):
		return Measures
	case has("audit vuln vulncheck security codeql scorecard"):
		return Asks
	}
	meanings := map[Role]string{
		Tests:     "tests spec specs unit unittests runtests e2e coverage cover cov smoke",
		Lints:     "lint linter linters linting vet check checks verify validate style typecheck types typing analyze",
		Generates: "generate gen codegen",
		Builds:    "build compile bundle",
		Rewrites:  "fmt format fix tidy",
		Installs:  "install deps tools dependencies",
		Provides:  "setup bootstrap start serve server up download fetch migrate seed prepare",
	}
	for _, word := range words {
		if strings.HasSuffix(word, "test") && word != "latest" {
			return Tests
		}
		for role, list := range meanings {
			switch {
			case !IsAmong(word, list):
			case role == Rewrites && has("check verify"):
				return Lints
			default:
				return role
			}
		}
	}
	if has("ci") {
		return Tests
	}
	return unknown
}
