package e2e

import (
	"flag"
	"fmt"
	"runtime"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/testing/seeded"
)

var (
	differentialEdits = flag.Int("differential-edits", 9, "how many edits the differential test makes to each project")
	differentialSeed  = flag.Uint64("differential-seed", 1, "the seed of its edits")
)

func TestSeededEditsGetTheVerdictOfAFullRun(t *testing.T) {
	t.Parallel()
	for _, project := range []struct {
		tool, check, full string
		content           files
	}{
		{"go", "go-test-fast", "go test -short -count=1 ./...", seededGoModule()},
		{"npm", "web-test", "node --test", seededNodeProject()},
	} {
		t.Run(project.check, func(t *testing.T) {
			observed := newToolMachine(t, project.tool).repo("project", project.content)
			// A daemon of its own, which has none of the other's passes.
			second := furnish(t, observed.scratch("second"))
			t.Cleanup(second.shutDown)
			unobserved := observed.with("ACTIOND_HOME="+string(second.home()), "ACTIOND_OBSERVE=off",
				"ACTIOND_DATABASE_URL=")

			failures, reused := 0, 0
			compare := func(edit string) verdict.Verification {
				full, want := observed.sh(project.full), pass
				if full.code != 0 {
					want, failures = fail, failures+1
				}
				t.Logf("%s: %s", edit, want)
				unobserved.check(want, project.check)
				if units := jobOf(t, observed.check(want, project.check), project.check).Units; units != nil {
					reused += units.Reused
				}
				eventually(t, "learning has ended", func() bool { return observed.daemon().Learning == 0 })
				return want
			}
			equal(t, compare("no edit"), pass)

			editor, kinds := seeded.New(observed.dir, *differentialSeed), append(seeded.Breaking(), seeded.Function)
			for turn := range *differentialEdits {
				edit, err := editor.Next(kinds[turn%len(kinds)])
				must(t, err)
				must(t, edit.Apply(observed.dir))
				if got := compare(edit.String()); edit.Kind == seeded.Function {
					equal(t, got, pass)
				} else {
					must(t, edit.Undo(observed.dir))
				}
			}
			if failures == 0 || reused == 0 && runtime.GOOS == "linux" {
				t.Fatalf("%d edits failed and %d units were reused, which proves nothing", failures, reused)
			}
		})
	}
}

// seededGoModule has tests that depend on other packages' functions, constants and types, and on files of each sort.
func seededGoModule() files {
	test := func(name, got, want string) string {
		return fmt.Sprintf("package %s\n\nimport (\n\t\"fmt\"\n\t\"testing\"\n)\n\nfunc TestAll(t *testing.T) {\n"+
			"\tif got := fmt.Sprint(%s); got != %q {\n\t\tt.Fatal(got)\n\t}\n}\n", name, got, want)
	}
	return files{
		"go.mod":    "module shop\n\ngo 1.23\n",
		"README.md": "# Shop\n",
		"money/money.go": `package money

const Fee = 3

var rates = map[string]int{"low": 2, "high": 5}

type Price struct{ Cents int }

func (p Price) String() string { return string(rune('a' + p.Cents*2%26)) }

func Taxed(cents int, rate string) int { return cents * rates[rate] }

func Refund(cents int) int { return cents - Fee }

func Unused(cents int) bool { return cents == 0 }
`,
		"money/money_test.go": test("money", `Taxed(4, "low")`, "8"),
		"cart/cart.go": `package cart

import (
	"embed"

	"shop/money"
)

//go:embed labels
var labels embed.FS

type Line struct{ Count int }

func Labels() (text string) {
	entries, _ := labels.ReadDir("labels")
	for _, entry := range entries {
		content, _ := labels.ReadFile("labels/" + entry.Name())
		text += string(content)
	}
	return text
}

func Total(count int) any { return money.Price{Cents: money.Refund(money.Taxed(count, "high"))} }
`,
		"cart/labels/one.txt": "one",
		"cart/labels/two.txt": "two",
		"cart/cart_test.go":   test("cart", `Labels(), Total(2), Line{}`, "onetwoo {0}"),
		"stock/stock.go": `package stock

import (
	"os"
	"os/exec"
	"path/filepath"
)

const script = "../scripts/count.sh"

func Shelves() (text string) {
	names, _ := filepath.Glob("testdata/*")
	for _, name := range names {
		content, _ := os.ReadFile(name)
		text += string(content)
	}
	return text
}

func Count() string {
	out, err := exec.Command(script).Output()
	if err != nil {
		return err.Error()
	}
	return string(out)
}
`,
		"stock/testdata/a.txt": "apples",
		"stock/testdata/b.txt": "beans",
		"stock/stock_test.go":  test("stock", `Shelves(), Count()`, "applesbeans12"),
		"scripts/count.sh":     "#!/bin/sh\ncat ../shared/count.txt\n",
		"shared/count.txt":     "12",
	}
}

func seededNodeProject() files {
	test := func(module, got, want string) string {
		return fmt.Sprintf("const it = require('../src/%s');\nrequire('node:test')('%[1]s', () => {\n"+
			"  require('assert').equal(JSON.stringify([%s]), '%s');\n});\n", module, got, want)
	}
	return files{
		"package.json": `{"name": "shop", "scripts": {"test": "node --test"}}`,
		"README.md":    "# Shop\n",
		"src/money.js": `const rates = require('./rates.json');
const fee = 3;

class Price {
  cents = 0;
}

function taxed(cents, rate) {
  return cents * rates[rate];
}

function refund(cents) {
  return cents + fee;
}

function unused(cents) {
  return cents === 0;
}

module.exports = { Price, taxed, refund, unused };
`,
		"src/rates.json": `{"low": 2, "high": 5}`,
		"src/cart.js": `const money = require('./money');

class Line extends money.Price {
}

exports.total = (count) => {
  return [money.refund(money.taxed(count, 'high')), new Line()];
};
`,
		"src/stock.js": `const fs = require('fs');
const script = 'scripts/count.sh';

exports.shelves = () => {
  return fs.readdirSync('fixtures').map((name) => fs.readFileSync('fixtures/' + name, 'utf8'));
};

exports.count = () => {
  return String(require('child_process').execFileSync(script));
};
`,
		"fixtures/a.txt":     "apples",
		"fixtures/b.txt":     "beans",
		"scripts/count.sh":   "#!/bin/sh\ncat shared/count.txt\n",
		"shared/count.txt":   "12",
		"test/money.test.js": test("money", "it.taxed(4, 'low')", "[8]"),
		"test/cart.test.js":  test("cart", "it.total(2)", `[[13,{"cents":0}]]`),
		"test/stock.test.js": test("stock", "it.shelves(), it.count()", `[["apples","beans"],"12"]`),
	}
}
