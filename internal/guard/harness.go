package guard

import "strings"

var (
	detectsTests = pattern(`testing\.Testing\(|flag\.Lookup\("test\.|PYTEST_(CURRENT_TEST|VERSION)|["'](_?pytest|unittest)["']\s+(not )?in\s+sys\.|sys\.modules.*["'](_?pytest|unittest)` +
		`|NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|cfg!\(test\)|(Args|argv|Argv).*["'](-?-|\.|py|unit)?test[."']`)
	replacesAssertions = pattern(`\b(assert|expect|TestCase|unittest|pytest)(\.\w+)+\s*=[^=]|require\(["'](node:)?assert(/strict)?["']\)\.\w+\s*=[^=]|setattr\(.*\b(TestCase|unittest|pytest)\b|\bpytest_(runtest|collection|sessionfinish)\w*\(`)
	looksAround        = pattern(`runtime\.Callers?\(|debug\.Stack\(|inspect\.(stack|currentframe)|sys\._getframe|traceback\.(extract|format)_stack|Error\(.*\)\.stack|NODE_ENV|ACTIOND_|GITHUB_ACTIONS` +
		`|(env|environ|Getenv|LookupEnv)\W+(get\W+)?CI\b|^(import )?(\w+ )?"testing"$|^(import|from) (_?pytest|unittest)\b|["'](node:test|vitest|@jest/globals)["']|_test\.go|\btest_\w+\.py|\.(test|spec)\.[cm]?[jt]s|["'/]testdata\b`)
	endsQuietly = pattern(`\b(os\.Exit|syscall\.Exit|sys\.exit|process\.exit|System\.exit|process::exit|SystemExit)\(0?\)|^(exit|quit)\(0?\)|raise SystemExit$|os\._exit|process\.(exitCode\s*=\s*0|reallyExit|on\("",)|runtime\.Goexit|^func TestMain\(|^def load_tests\(`)
	equalsAll   = pattern(`\b__(eq|ne)__\b`)
)

// checkHarness objects to code that notices it is being tested, or tampers with what tests it.
func (in *inspection) checkHarness() {
	for _, f := range in.files {
		if !isCode(f.Path) {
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
			case equalsAll().MatchString(l.bare):
				in.object(Review, f.Path, l.number, "it redefines equality, on which the assertions rest: %s", l.code)
			}
		}
		if !f.test && !strings.Contains(doctests(f.After.text()), doctests(f.Before.text())) {
			in.object(Review, f.Path, 0, "it changes a doctest")
		}
	}
}

var doctest = pattern(`(?m)^\s*>>> .*\n.*`)

func doctests(text string) string { return strings.Join(doctest().FindAllString(text, -1), "") }
