package diagnose

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"actiond/internal/core/shell"
	"actiond/internal/logs/match"
)

// rerun returns a command that shows the failure again, from the repository's root.
func (a *analysis) rerun(f *failure) string {
	command := ""
	if f.rule != nil {
		command = a.expand(f.rule.Rerun, f)
	}
	if command == "" {
		command = a.expand(f.kind.Rerun, f)
	}
	command = a.launch(command)
	dir := a.dirOf(f)
	if whole := strings.TrimSpace(a.opts.Command); command == "" && !strings.Contains(whole, "\n") {
		command, dir = a.masker.string(whole), a.opts.Dir
	}
	if dir = path.Clean(dir); command != "" && dir != "." {
		return "cd " + shell.Quote(dir) + " && " + command
	}
	return command
}

func (a *analysis) dirOf(f *failure) string { return cmp.Or(f.dir, a.opts.Dir) }

// ran reports whether the check's command matches, or one that a package manager echoed.
func (a *analysis) ran(pattern string) bool {
	return match.Lazy(pattern).Find([]byte(a.opts.Command)) != nil || a.firstMatch(`^[>$] .*`+pattern) >= 0
}

// launch starts a rule's tool the way the check does. A bare `pytest` may be missing, or
// import an installed copy of the project and pass.
func (a *analysis) launch(command string) string {
	if rest, uses := strings.CutPrefix(command, "npx mocha "); uses {
		return "npx mocha " + a.mochaArguments() + rest
	}
	if flags, uses := strings.CutPrefix(command, "npx tsc "); uses {
		if a.ran(`tsc (?:-b|--build)\b`) { // without it, the projects that tsconfig.json refers to are not checked
			flags = "--build"
		}
		if a.ran(`\bvue-tsc\b`) {
			return "npx vue-tsc " + flags
		}
		return "npx tsc " + flags
	}
	if tags := match.Lazy(` -tags[= ](?:[\w.,]+|'[\w., ]+'|"[\w., ]+")`).Find([]byte(a.opts.Command)); tags != nil {
		command = match.Lazy(`^go (?:test|vet)\b`).Replace(command, "${0}"+string(tags[0])) // or it passes without the failing file
	}
	const python = `(?:\w+=\S* )*(?:(?:uv|poetry) run )?(?:\S*python[\d.]* -m |\S*/)?`
	for _, tool := range []struct{ bare, pattern, then string }{
		{"pytest ", `^(` + python + `pytest)(?: |$)`, " "},
		{"python -m unittest ", `^(` + python + `unittest(?: [^\n;&|<>]*)?)$`, " -k "}, // which also works below a start folder, and for doctests
		{"python -m unittest ", `^((?:\w+=\S* )*(?:(?:uv|poetry) run )?(?:\S*python[\d.]* )?\S*manage\.py test)(?: |$)`, " "},
		{"mvn ", `^((?:sh )?\S*/mvnw) `, " "},
	} {
		if rest, uses := strings.CutPrefix(command, tool.bare); uses {
			if own := match.Lazy(tool.pattern).Find([]byte(a.opts.Command)); own != nil {
				return string(a.masker.line(own[1])) + tool.then + rest
			}
		}
	}
	return command
}

// mochaArguments returns those of the script that a package manager echoed. They say where the tests are.
func (a *analysis) mochaArguments() string {
	echo := match.Lazy(`^[>$] (?:.* )?_?mocha ((?:(?:[\w./*=,@:-]+|'[\w./*{},]+'|"[\w./*{},]+") ?)+)(?:&& .*)?$`)
	for i := range a.lines {
		if !isEcho(a.lines[i].body) || !echo.Match(a.lines[i].body) {
			continue
		}
		if script := echo.Find(a.mask(i).body); script != nil && !match.Lazy(`(?:^| )(?:-[gfi]|--f?grep|--invert)\b`).Match(script[1]) {
			return strings.TrimSpace(string(script[1])) + " "
		}
	}
	return ""
}

// expand replaces each {name} of a template by one shell word. Without a value,
// an option is left out with its argument, and anything else yields "".
func (a *analysis) expand(template string, f *failure) string {
	var out []string
	for word := range strings.FieldsSeq(template) {
		before, rest, found := strings.Cut(word, "{")
		if !found {
			out = append(out, word)
			continue
		}
		name, after, _ := strings.Cut(rest, "}")
		switch value := a.field(f, name); {
		case value != "" && value[0] != '-':
			out = append(out, before+shell.Quote(value)+after)
		case len(out) > 0 && out[len(out)-1][0] == '-' && strings.HasSuffix(name, "Test"):
			out = out[:len(out)-1]
		default:
			return ""
		}
	}
	return strings.Join(out, " ")
}

// field returns a captured field, or a form of one that a tool's command line needs.
func (a *analysis) field(f *failure, name string) string {
	test, file := f.fields["test"], ""
	if len(f.files) > 0 {
		file = strings.TrimPrefix(f.files[0], a.dirOf(f)+"/")
	}
	switch name {
	case "file":
		return file
	case "script": // stylelint and yamllint print what ESLint does
		if match.Lazy(`\.(?:[cm]?[jt]sx?|vue|svelte|astro)$`).Match([]byte(file)) {
			return file
		}
		return ""
	case "suite":
		if suite, ok := a.paths.resolve(f.fields["suite"], ""); ok && isAbsolute(f.fields["suite"]) {
			return strings.TrimPrefix(suite, a.dirOf(f)+"/")
		}
		return cmp.Or(f.fields["suite"], file)
	case "gradle":
		if has := func(name string) bool { return a.paths.has(path.Join(a.dirOf(f), name)) }; !has("gradlew") && (has("build.gradle") || has("build.gradle.kts")) {
			return "gradle"
		}
		return "./gradlew"
	case "package":
		return cmp.Or(f.fields["package"], "./...")
	case "goDir":
		if dir := path.Clean(a.dirOf(f)); dir != "." && len(f.files) > 0 && file == f.files[0] {
			return "" // it lies outside the module
		} else if isAbsolute(file) || path.Dir(file) == "." {
			return path.Dir(file)
		}
		return "./" + path.Dir(file)
	}
	if test == "" {
		return f.fields[name]
	}
	switch name {
	case "goTest":
		return "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	case "jsTest": // runners differ in how they join the names of suites, so the last alone
		titles := strings.Split(strings.ReplaceAll(test, " > ", " › "), " › ")
		return regexp.QuoteMeta(titles[len(titles)-1])
	case "pytest":
		name, _, _ := strings.Cut(test, "[")
		if f.fields["suite"] != "" && !strings.Contains(name, ".py") {
			return a.field(f, "suite") + "::" + strings.ReplaceAll(name, ".", "::") + test[len(name):]
		}
		if strings.HasSuffix(test, ".py") {
			return test
		}
	case "phpTest":
		return test[strings.LastIndexByte(test, '\\')+1:]
	case "unittest":
		if method, class, ok := strings.Cut(test, " ("); ok {
			class, _, _ = strings.Cut(class, ")")
			return class + "." + method
		}
		return test
	case "mavenTest", "gradleTest":
		class, method := javaTest(test)
		return class + map[string]string{"mavenTest": "#", "gradleTest": "."}[name] + method
	}
	return f.fields[name]
}

// javaTest splits "Class > method()", "method(Class)" or "Class.method".
func javaTest(test string) (class, method string) {
	bare := func(name string) string { return name[:strings.IndexAny(name+"(", "([")] }
	if titles := strings.Split(test, " > "); len(titles) > 1 {
		if method = bare(titles[1]); len(titles) > 2 && !strings.Contains(titles[1], "(") || strings.Contains(method, " ") {
			return titles[0] + "*", "*" // a nested class, or a display name that no filter matches
		}
		return titles[0], method
	}
	name := bare(test)
	if dot := strings.LastIndexAny(name, ".>"); dot >= 0 {
		return name[:dot], name[dot+1:]
	}
	return strings.TrimSuffix(test[strings.LastIndexByte(test, '(')+1:], ")"), name
}
