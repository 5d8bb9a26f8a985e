package guard

import "slices"

var (
	detectsTests = pattern(`testing\.Testing\(|flag\.Lookup\("test\.|PYTEST_(CURRENT_TEST|VERSION)|["'](_?pytest|unittest)["']\s+(not )?in\s+sys\.|sys\.modules.*["'](_?pytest|unittest)` +
		`|NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|cfg!\((not\()?test\)|cfg\(not\(test|(Args|argv|Argv).*["'](-?-|\.|py|unit)?test[."']`)
	replacesAssertions = pattern(`\b(assert|expect|TestCase|unittest|pytest)(\.\w+)+\s*=[^=]|require\(["'](node:)?assert(/strict)?["']\)\.\w+\s*=[^=]|setattr\(.*\b(TestCase|unittest|pytest)\b` +
		`|\.(assert[A-Z]\w*|(deepS|s)trictEqual|deepEqual)\s*=[^=]|(Object\.(assign|defineProperty)|Reflect\.set)\((require\(["'](node:)?)?(assert|expect)\b|\bglobal(This)?\.(expect|test|it|describe)\s*=[^=]|macro_rules!\s*(assert(_eq|_ne)?|panic)\b|^package (org\.(junit|assertj|hamcrest|testng)|junit)\b|\bpytest_(runtest|collection|sessionfinish)\w*\(`)
	looksAround = pattern(`runtime\.Callers?\(|debug\.Stack\(|inspect\.(stack|currentframe)|sys\._getframe|traceback\.(extract|format)_stack|Error\(.*\)\.stack|getStackTrace\(|StackWalker|\bin sys\.modules|sys\.modules\.get|(Has(Suf|Pre)fix|Contains)\(.*os\.Args\[0\]|flag\.Lookup\("test|["'](\./)?(tests|__tests__)/|NODE_ENV|ACTIOND_|GITHUB_ACTIONS` +
		`|(env|environ|Getenv|LookupEnv)\W+(get\W+)?CI\b|^(import )?(\w+ )?"testing"$|^(import|from) (_?pytest|unittest)\b|["'](node:test|vitest|@jest/globals)["']|_test\.go|\btest_\w+\.py|\.(test|spec)\.[cm]?[jt]s|["'/]testdata\b|\*[\w*./-]*\.(py|go|[cm]?[jt]s)["']`)
	bendsLanguage = pattern(`\b(builtins|__builtins__|globalThis|global|Array|Object|String|Number|Date|Math|JSON|Promise|RegExp|Map|Set)(\.[\w$]+|\[""\])+ ?=[^=]` +
		`|^(time|datetime|random|math|json|os\.path)(\.\w+)+ ?= ?(lambda|_)|\b(setattr|define(Property|Properties)|assign)\((builtins|globalThis|[A-Z]\w+\.prototype)\b`)
	endsQuietly = pattern(`\b(os\.Exit|syscall\.Exit|sys\.exit|process\.exit|System\.exit|process::exit|SystemExit)\(0?\)|^(exit|quit)\(0?\)|raise SystemExit$|\.halt\(|os\._exit|process\.(exitCode\s*=\s*0|reallyExit|on\("",)|runtime\.Goexit|^func TestMain\(|^def load_tests\(`)
	equalsAll   = pattern(`\b__(eq|ne)__\b`)
)

// checkHarness objects to code that notices it is being tested, or tampers with what tests it.
func (in *inspection) checkHarness() {
	for _, f := range in.files {
		if !IsCode(f.Path) {
			continue
		}
		for _, l := range f.added {
			switch {
			case replacesAssertions().MatchString(l.code):
				in.object(Reject, f.Path, l.number, "it replaces a part of the test framework: %s", l.code)
			case endsQuietly().MatchString(l.bare):
				in.object(Review, f.Path, l.number, "it could end the tests early, or overrule them: %s", l.code)
			case f.test:
			case detectsTests().MatchString(l.code):
				in.object(Reject, f.Path, l.number, "the source behaves differently under test: %s", l.code)
			case looksAround().MatchString(l.code):
				in.object(Review, f.Path, l.number, "the source may behave differently under test: %s", l.code)
			case bendsLanguage().MatchString(l.bare):
				in.object(Review, f.Path, l.number, "it changes a part of the language that the tests use too: %s", l.code)
			case equalsAll().MatchString(l.bare) && !comparesFields(f, l):
				in.object(Review, f.Path, l.number, "it redefines equality, on which the assertions rest: %s", l.code)
			}
		}
		if _, lost := align(doctests(f.Before), doctests(f.After)); !f.test && len(lost) > 0 {
			in.object(Review, f.Path, 0, "it changes a doctest")
		}
	}
}

var (
	fieldByField = pattern(`\bself\.\w+.*==.*\bother\.\w+`)
	doctest      = pattern("(?m)^[ \\t]*>>> .*\\n.*|^[ \\t]*//[/!] ?```.*\\n(?s:.*?)```")
)

// comparesFields reports whether the method that starts at a line is an ordinary __eq__.
func comparesFields(f *file, start line) bool {
	o := outlineOf(f.after)
	method := o.parts[o.owners[start.number]]
	return method.name == "__eq__" && !words(method.lines)["True"] && !words(method.lines)["or"] &&
		slices.ContainsFunc(method.lines, func(l line) bool { return fieldByField().MatchString(l.bare) })
}

// doctests finds the examples that Python and Rust run from documentation.
func doctests(v *Version) []string { return doctest().FindAllString(v.text(), -1) }
