package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxArgument is a little less than Linux allows for one argument of a program.
const maxArgument = 120 << 10

// SyntaxError is a mistake in a script.
type SyntaxError struct {
	Line    int // of the script, from 1
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// Strict turns a user's script into the one that `sh -c` runs. That one ends with the exit code of the
// first command that fails, also before `&&`, after `!` or inside a pipe, and says which it was.
// Conditions stay conditions, and every line keeps its number. The error is a *SyntaxError.
func Strict(text string) (string, error) {
	file, needsBash, err := parse(text)
	if err != nil {
		return "", err
	}
	script := text
	if len(file.Stmts) > 1 || len(file.Stmts) == 1 && !isPlain(file.Stmts[0]) {
		r := newRewriter(text, file, needsBash)
		script = r.script()
		if len(Quote(script)) > maxArgument {
			r.unlabelled = true
			script = r.script()
		}
	}
	if needsBash {
		// Where sh is dash, `[[` would be a condition that never holds, and `&>` would start a background job.
		return `exec bash -c ` + Quote(script) + ` "$0" "$@"`, nil
	}
	return script, nil
}

// AsWritten returns a command in which the script keeps the lenient rules of sh, even inside a strict one.
func AsWritten(text string) string {
	file, needsBash, err := parse(text)
	if err == nil && !needsBash && len(file.Stmts) == 1 && !strings.ContainsAny(text, "#\n`") && !strings.Contains(text, "$(") {
		operands, _ := flatten(file.Stmts[0], syntax.AndStmt)
		differs := func(s *syntax.Stmt) bool { return !isPlain(s) || isTest(s, nil) || isFatal(s, nil) }
		if !file.Stmts[0].Semicolon.IsValid() && !slices.ContainsFunc(operands, differs) {
			return text
		}
	}
	return "sh -c " + Quote(text)
}

// parse reads a script as sh does, unless it has syntax that only bash knows.
func parse(text string) (file *syntax.File, needsBash bool, err error) {
	read := func(language syntax.LangVariant) (*syntax.File, error) {
		return syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(text), "")
	}
	file, posixErr := read(syntax.LangPOSIX)
	bashFile, bashErr := read(syntax.LangBash)
	switch {
	case bashErr == nil && (posixErr != nil || hasBashism(bashFile)):
		file, needsBash = bashFile, true
	case posixErr != nil:
		return nil, false, syntaxError(bashErr)
	}
	syntax.Walk(file, endFunctionAtItsBody)
	return file, needsBash, nil
}

func syntaxError(err error) *SyntaxError {
	if mistake, ok := errors.AsType[syntax.ParseError](err); ok {
		return &SyntaxError{Line: max(1, int(mistake.Pos.Line())), Problem: mistake.Text}
	}
	if foreign, ok := errors.AsType[syntax.LangError](err); ok {
		return &SyntaxError{Line: max(1, int(foreign.Pos.Line())), Problem: "neither sh nor bash has " + foreign.Feature}
	}
	return &SyntaxError{Line: 1, Problem: err.Error()}
}

// hasBashism finds what sh can parse as well, but takes for something else.
func hasBashism(file *syntax.File) (found bool) {
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.TestClause, *syntax.ArithmCmd:
			found = true
		case *syntax.Redirect:
			found = found || node.Op == syntax.RdrAll || node.Op == syntax.AppAll
		case *syntax.CallExpr:
			words := literals(node)
			found = found || words[0] == "source" || words[0] == "set" && slices.Contains(words, "pipefail")
		}
		return !found
	})
	return found
}

// endFunctionAtItsBody corrects the parser, which takes all of `f() { a; } && b` for a function.
func endFunctionAtItsBody(node syntax.Node) bool {
	s, ok := node.(*syntax.Stmt)
	if !ok {
		return true
	}
	function, ok := s.Cmd.(*syntax.FuncDecl)
	if !ok {
		return true
	}
	for list, ok := function.Body.Cmd.(*syntax.BinaryCmd); ok; list, ok = function.Body.Cmd.(*syntax.BinaryCmd) {
		s.Cmd, function.Body = list, list.X
		s = &syntax.Stmt{Position: function.Position, Cmd: function}
		list.X = s
	}
	return true
}
