package shell

import (
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

// functions holds the bodies of a script's functions by name.
type functions map[string]*syntax.Stmt

// holds applies a test to the body of a function, at most once along a chain of calls.
func (f functions) holds(name string, test func(*syntax.Stmt, functions) bool) bool {
	body, defined := f[name]
	if !defined {
		return false
	}
	delete(f, name)
	defer func() { f[name] = body }()
	return test(body, f)
}

// literals returns the words of a call, with "" for one that is not plain text, and at least two.
func literals(call *syntax.CallExpr) []string {
	words := make([]string, max(2, len(call.Args)))
	for i, word := range call.Args {
		words[i] = word.Lit()
	}
	return words
}

// program returns the name of what a statement calls, or "".
func program(s *syntax.Stmt) string {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok {
		return literals(call)[0]
	}
	return ""
}

// isPlain reports whether the statement is one program, whose exit code says all.
func isPlain(s *syntax.Stmt) bool {
	call, ok := s.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && !s.Negated && !slices.Contains([]string{".", "source", "eval"}, program(s))
}

// isTest reports whether the statement does nothing but ask.
func isTest(s *syntax.Stmt, defined functions) bool {
	switch command := s.Cmd.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd:
		return true
	case *syntax.BinaryCmd:
		return !isPipe(command) && isTest(command.X, defined) && isTest(command.Y, defined)
	case *syntax.Block:
		return len(command.Stmts) == 1 && isTest(command.Stmts[0], defined)
	case *syntax.Subshell:
		return len(command.Stmts) == 1 && isTest(command.Stmts[0], defined)
	case *syntax.CallExpr:
		switch words := literals(command); words[0] {
		case "[", "test", "type", "which", "hash":
			return true
		case "command":
			return words[1] == "-v" || words[1] == "-V"
		default:
			return defined.holds(words[0], isTest)
		}
	}
	return false
}

// isFatal reports whether the statement is there to fail, as `exit 1` is.
func isFatal(s *syntax.Stmt, defined functions) bool {
	last := lastOf(s)
	call, ok := last.Cmd.(*syntax.CallExpr)
	if !ok || s.Negated || last.Negated {
		return false
	}
	words := literals(call)
	code, _ := strconv.Atoi(words[1])
	return (words[0] == "exit" || words[0] == "return") && code%256 != 0 || defined.holds(words[0], isFatal)
}

func steersLoop(s *syntax.Stmt) bool {
	name := program(lastOf(s))
	return name == "break" || name == "continue"
}

func onlyPrints(s *syntax.Stmt) bool { return program(s) == "echo" || program(s) == "printf" }

// passesTextOn reports whether the statement's exit code cannot be what a condition asks about.
func passesTextOn(s *syntax.Stmt) bool {
	return slices.Contains([]string{"tee", "cat", "head", "tail", "sort", "uniq", "tr", "cut", "sed"}, program(s))
}

// lastOf returns the statement with which a group ends.
func lastOf(s *syntax.Stmt) *syntax.Stmt {
	var inner []*syntax.Stmt
	switch group := s.Cmd.(type) {
	case *syntax.Block:
		inner = group.Stmts
	case *syntax.Subshell:
		inner = group.Stmts
	}
	if len(inner) == 0 {
		return s
	}
	return lastOf(inner[len(inner)-1])
}

func isPipe(command *syntax.BinaryCmd) bool {
	return command.Op == syntax.Pipe || command.Op == syntax.PipeAll
}

// flatten lists the statements that these operators join, and the offsets of the operators between them.
func flatten(s *syntax.Stmt, operators ...syntax.BinCmdOperator) (operands []*syntax.Stmt, between []int) {
	list, ok := s.Cmd.(*syntax.BinaryCmd)
	if !ok || !slices.Contains(operators, list.Op) {
		return []*syntax.Stmt{s}, nil
	}
	operands = []*syntax.Stmt{list.X}
	if !list.X.Negated {
		operands, between = flatten(list.X, operators...)
	}
	return append(operands, list.Y), append(between, offset(list.OpPos))
}

func offset(position syntax.Pos) int { return int(position.Offset()) }

// start returns where a statement begins. The parser's own answer for a pipe's first part includes the pipe's `!`.
func start(s *syntax.Stmt) syntax.Pos {
	if s.Negated {
		return s.Position
	}
	return commandStart(s)
}

func commandStart(s *syntax.Stmt) syntax.Pos {
	if list, ok := s.Cmd.(*syntax.BinaryCmd); ok {
		return start(list.X)
	}
	if s.Cmd == nil || len(s.Redirs) > 0 && s.Cmd.Pos().After(s.Redirs[0].Pos()) {
		return s.Redirs[0].Pos()
	}
	return s.Cmd.Pos()
}

// end returns the offset after a statement's last word: before its `;`, and before the text of its here-documents.
func end(s *syntax.Stmt) (last int) {
	switch command := s.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		last = end(command.Y)
	case *syntax.FuncDecl:
		last = end(command.Body)
	case *syntax.CoprocClause:
		last = end(command.Stmt)
	case *syntax.TimeClause:
		if last = offset(command.End()); command.Stmt != nil {
			last = end(command.Stmt)
		}
	default:
		last = offset(command.End())
	}
	for _, redirect := range s.Redirs {
		last = max(last, offset(redirect.Word.End()))
	}
	return last
}
