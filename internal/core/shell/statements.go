package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Statement is a part of a script that can run apart from the rest.
type Statement struct {
	Text     string
	IsPlain  bool     // one command, without a pipe, redirection or substitution
	Reads    []string // the variables that it uses, and neither sets nor has a default for
	Writes   []string // the files that it redirects output to
	Detaches bool     // it leaves something running in the background
}

// Statements splits a script of `sh -e` at its line ends, semicolons and `&&`. From the first statement
// that leaves something in the shell, such as a computed variable or a function, all the rest is one.
func Statements(text string) (statements []Statement, ok bool) {
	file, ok := parseLeniently(text)
	if !ok {
		return nil, false
	}
	var parts []*syntax.Stmt
	for _, s := range file.Stmts {
		operands, _ := flatten(s, syntax.AndStmt)
		isCondition := func(operand *syntax.Stmt) bool { return isTest(operand, nil) || keepsState(operand) }
		if len(operands) < 2 || s.Negated || s.Background || slices.ContainsFunc(operands, isCondition) {
			operands = []*syntax.Stmt{s}
		}
		parts = append(parts, operands...)
	}
	for i, part := range parts {
		if keepsState(part) || hasDocument(part) {
			return append(statements, describe(text[min(len(text), offset(part.Pos())):], parts[i:]...)), true
		}
		statements = append(statements, describe(strings.TrimSuffix(source(text, part), ";"), part))
	}
	return statements, true
}

// keepsState reports whether later statements may depend on this one in a way that a folder and variables cannot say.
func keepsState(s *syntax.Stmt) (keeps bool) {
	isComputed := func(a *syntax.Assign) bool { return a.Value != nil && !isLiteral(a.Value) || a.Array != nil }
	syntax.Walk(s, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Subshell, *syntax.CmdSubst:
			return false
		case *syntax.FuncDecl:
			keeps = true
		case *syntax.DeclClause:
			keeps = keeps || node != s.Cmd || slices.ContainsFunc(node.Args, isComputed)
		case *syntax.CallExpr:
			words := literals(node)
			isNested := node != s.Cmd && (len(node.Args) == 0 || words[0] == "cd")
			keeps = keeps || isNested || len(node.Args) == 0 && slices.ContainsFunc(node.Assigns, isComputed) ||
				slices.Contains([]string{"trap", "pushd", "shopt"}, words[0]) ||
				words[0] == "set" && slices.Contains(words, "+e")
		}
		return !keeps
	})
	return keeps
}

func isLiteral(word *syntax.Word) (literal bool) {
	literal = true
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
			literal = false
		}
		return literal
	})
	return literal
}

// hasDocument reports whether some of a statement's text lies after its end.
func hasDocument(s *syntax.Stmt) (has bool) {
	syntax.Walk(s, func(node syntax.Node) bool {
		redirect, ok := node.(*syntax.Redirect)
		has = has || ok && redirect.Hdoc != nil
		return !has
	})
	return has
}

func describe(text string, parts ...*syntax.Stmt) Statement {
	_, isCall := parts[0].Cmd.(*syntax.CallExpr)
	s := Statement{Text: strings.TrimSpace(text), IsPlain: isCall && len(parts) == 1 && !parts[0].Negated}
	var set []string
	for _, part := range parts {
		syntax.Walk(part, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Stmt:
				s.Detaches = s.Detaches || node.Background
			case *syntax.CmdSubst, *syntax.ProcSubst:
				s.IsPlain = false
			case *syntax.Redirect:
				s.IsPlain = false
				if slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll},
					node.Op) {
					s.Writes = append(s.Writes, printed(node.Word))
				}
			case *syntax.Assign:
				if node.Name != nil {
					set = append(set, node.Name.Value)
				}
			case *syntax.WordIter:
				set = append(set, node.Name.Value)
			case *syntax.CallExpr:
				if words := literals(node); words[0] == "read" || words[0] == "mapfile" {
					set = append(set, words...)
				}
			case *syntax.ParamExp:
				if node.Exp == nil && node.Param != nil && syntax.ValidName(node.Param.Value) {
					s.Reads = append(s.Reads, node.Param.Value)
				}
			}
			return true
		})
	}
	s.Reads = slices.DeleteFunc(s.Reads, func(name string) bool { return slices.Contains(set, name) })
	return s
}

// printed returns a word without its quotes.
func printed(word *syntax.Word) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, word) // a builder takes all
	return strings.NewReplacer(`"`, "", "'", "").Replace(text.String())
}

// Writes returns the files that a script redirects output to.
func Writes(text string) []string {
	file, ok := parseLeniently(text)
	if !ok || len(file.Stmts) == 0 {
		return nil
	}
	return describe("", file.Stmts...).Writes
}
