package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// rewriter inserts text into a script, so that `set -e` sees every failure. It never ends the script
// itself: under `set +e`, or in a function that a condition calls, the script flows as it was written.
type rewriter struct {
	text       string
	file       *syntax.File
	bash       bool
	unlabelled bool // leaves out the places, which double a script's size

	functions     functions
	asked, obeyed map[string]bool // what is called as a condition, and what outside one
	codes, output int             // descriptors that the script does not use
	drainSeconds  int

	edits   []edit
	hasPipe bool
}

// edit replaces some bytes, or none, with text.
type edit struct {
	offset, length int
	text           string
}

// scope is what surrounds a statement.
type scope struct {
	condition bool // its failure is an answer
	predicate bool // it is in a function that is also called as a condition
	subshell  bool // a place noted here would be lost
	feeding   bool // it is in a part of a pipe whose exit code sh would drop
}

func (in scope) asCondition() scope {
	in.condition = true
	return in
}

func (in scope) asSubshell() scope {
	in.subshell = true
	return in
}

func newRewriter(text string, file *syntax.File, bash bool) *rewriter {
	r := &rewriter{text: text, file: file, bash: bash, drainSeconds: drainSeconds}
	r.functions, r.asked, r.obeyed = functions{}, map[string]bool{}, map[string]bool{}
	used := map[string]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			r.functions[node.Name.Value] = node.Body
		case *syntax.Redirect:
			if used[node.Word.Lit()] = true; node.N != nil {
				used[node.N.Value] = true
			}
		}
		return true
	})
	free := slices.DeleteFunc([]int{9, 8, 7, 6, 5, 4, 3}, func(fd int) bool { return used[strconv.Itoa(fd)] })
	if len(free) < 2 { // dash has no higher ones
		free = []int{9, 8}
	}
	r.codes, r.output = free[0], free[1]
	return r
}

func (r *rewriter) script() string {
	// A function is defined before the calls that show how it is used.
	for known := -1; known != len(r.asked)+len(r.obeyed); {
		known, r.edits = len(r.asked)+len(r.obeyed), nil
		r.list(r.file.Stmts, scope{})
	}
	slices.SortStableFunc(r.edits, func(a, b edit) int { return cmp.Compare(a.offset, b.offset) })
	var script strings.Builder
	script.WriteString(r.prelude())
	copied := 0
	for _, e := range r.edits {
		script.WriteString(r.text[copied:max(copied, e.offset)] + e.text)
		copied = max(copied, e.offset+e.length)
	}
	return script.String() + r.text[copied:]
}

func (r *rewriter) insert(offset int, format string, args ...any) {
	r.edits = append(r.edits, edit{offset: min(offset, len(r.text)), text: fmt.Sprintf(format, args...)})
}

func (r *rewriter) replace(offset int, old, text string) {
	r.edits = append(r.edits, edit{offset: offset, length: len(old), text: text})
}

func (r *rewriter) list(statements []*syntax.Stmt, in scope) {
	for _, s := range statements {
		if r.labels(in) && !s.Background {
			operands, _ := flatten(s, syntax.AndStmt)
			label := r.label(operands[0])
			if program(s) == "exit" { // the script has had its say
				label = "''"
			}
			r.insert(offset(start(s)), "_actiond_at %s && :; ", label)
		}
		r.statement(s, in)
	}
}

func (r *rewriter) labels(in scope) bool { return !in.condition && !in.subshell && !r.unlabelled }

// label returns one word that names the place of a statement.
func (r *rewriter) label(s *syntax.Stmt) string {
	const longest = 100
	from := start(s)
	text := strings.TrimSpace(r.text[offset(from):min(max(offset(from), end(s)), len(r.text))])
	line, _, _ := strings.Cut(text, "\n")
	if line = fmt.Sprintf("%.*s", longest, line); line != text {
		line = line[:strings.LastIndexByte(line, ' ')+1] + "..." // a part of a secret might not be masked
	}
	return Quote(fmt.Sprintf("line %d: %s", from.Line(), line))
}

func (r *rewriter) statement(s *syntax.Stmt, in scope) {
	in.subshell = in.subshell || s.Background
	_, isBashTest := s.Cmd.(*syntax.TestClause)
	switch {
	case s.Negated && in.condition:
		r.command(s, in)
	case s.Negated && !isTest(s, r.functions): // `command -v` answers with 127
		r.replace(offset(s.Position), "!", "{ ")
		r.command(s, in.asCondition())
		r.insert(end(s), " && :; _actiond_not; }")
	case s.Negated, isBashTest && !in.condition: // bash 3 overlooks a failed [[
		r.insert(offset(start(s)), "{ ")
		r.command(s, in.asCondition())
		r.insert(end(s), "; _actiond_keep; }")
	default:
		r.command(s, in)
	}
}

func (r *rewriter) command(s *syntax.Stmt, in scope) {
	switch command := s.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		r.binary(s, command, in)
	case *syntax.Block:
		r.list(command.Stmts, in)
	case *syntax.Subshell:
		r.list(command.Stmts, in.asSubshell())
	case *syntax.IfClause:
		for branch := command; branch != nil; branch = branch.Else {
			r.list(branch.Cond, in.asCondition())
			r.list(branch.Then, in)
		}
	case *syntax.WhileClause:
		r.list(command.Cond, in.asCondition())
		r.list(command.Do, in)
	case *syntax.ForClause:
		r.substitutions(command.Loop, in, false)
		r.list(command.Do, in)
	case *syntax.CaseClause:
		r.substitutions(command.Word, in, false)
		for _, item := range command.Items {
			r.list(item.Stmts, in)
		}
	case *syntax.FuncDecl:
		asked, obeyed := r.asked[command.Name.Value], r.obeyed[command.Name.Value]
		r.command(command.Body, scope{condition: asked && !obeyed, predicate: asked, subshell: in.subshell})
	case *syntax.TimeClause:
		if command.Stmt != nil {
			r.statement(command.Stmt, in)
		}
	case *syntax.CallExpr:
		r.noteCall(program(s), in)
		r.substitutions(command, in, len(command.Args) == 0)
	default:
		r.substitutions(command, in, false)
	}
	for _, redirect := range s.Redirs {
		r.substitutions(redirect, in, false)
	}
}

func (r *rewriter) noteCall(name string, in scope) {
	if r.functions[name] == nil {
		return
	}
	if in.condition || in.predicate {
		r.asked[name] = true
	}
	if !in.condition {
		r.obeyed[name] = true
	}
}

// substitutions treats each $(...) below a node. Its exit code counts only in a bare assignment.
// Anywhere else, stopping it at a failure would just cut its output short.
func (r *rewriter) substitutions(node syntax.Node, in scope, counts bool) {
	syntax.Walk(node, func(node syntax.Node) bool {
		var inner []*syntax.Stmt
		switch node := node.(type) {
		case *syntax.CmdSubst:
			inner = node.Stmts
		case *syntax.ProcSubst:
			inner = node.Stmts
		default:
			return true
		}
		isSingle := len(inner) == 1 && (inner[0].Cmd == nil || isPlain(inner[0]) && r.functions[program(inner[0])] == nil)
		if len(inner) > 0 && !isSingle && (!counts || in.condition) {
			r.insert(offset(start(inner[0])), "set +e; ")
		}
		if counts {
			r.list(inner, in.asSubshell())
		}
		return false
	})
}

func (r *rewriter) binary(s *syntax.Stmt, list *syntax.BinaryCmd, in scope) {
	switch {
	case isPipe(list):
		r.pipe(s, in)
	case list.Op == syntax.OrStmt || in.condition || s.Background:
		r.statement(list.X, in.asCondition())
		r.statement(list.Y, in)
	default:
		r.chain(s, in)
	}
}

// chain makes `a && b` into `a; keep && b`, and `[ x ] && b` into `if [ x ]; then b; fi`.
func (r *rewriter) chain(s *syntax.Stmt, in scope) {
	operands, operators := flatten(s, syntax.AndStmt)
	last := operands[len(operands)-1]
	closing := ""
	for i, operand := range operands[:len(operators)] {
		next := "_actiond_keep &&"
		if r.labels(in) {
			next = "_actiond_at " + r.label(operands[i+1]) + " &&"
		}
		isCondition, mayFail := r.asks(operand, operands[i+1:])
		if !isCondition {
			r.statement(operand, in)
			r.replace(operators[i], "&&", "; "+next)
			continue
		}
		r.insert(offset(start(operand)), "if ")
		r.statement(operand, in.asCondition())
		r.replace(operators[i], "&&", "; then "+next+" :; ")
		// At the end of a script or function, `[ -f x ] && b` is how many require x.
		if mayFail || in.predicate || !in.feeding {
			closing = "; else ! :; fi" + closing // exit code 1, which `set -e` lets pass
		} else {
			closing = "; fi" + closing
		}
	}
	r.statement(last, in)
	r.insert(end(last), "%s", closing)
}

// asks reports whether an operand of && is the condition for those after it, and whether the
// list then keeps its exit code, as a loop that retries must when it has run out of tries.
func (r *rewriter) asks(operand *syntax.Stmt, rest []*syntax.Stmt) (isCondition, mayFail bool) {
	acts := func(s *syntax.Stmt) bool { return !isTest(s, r.functions) }
	if !acts(operand) {
		return slices.ContainsFunc(rest, acts), false // a list of nothing but tests asserts them all
	}
	last, between := rest[len(rest)-1], rest[:len(rest)-1]
	if onlyPrints(operand) || slices.ContainsFunc(between, func(s *syntax.Stmt) bool { return !onlyPrints(s) }) {
		return false, false
	}
	return isFatal(last, r.functions) || steersLoop(last), steersLoop(last)
}

// pipe gives a pipe the exit code of its last part that failed. A condition asks about the last part
// alone, as in `if lint | grep -q error`, unless that part has no answer to give.
func (r *rewriter) pipe(s *syntax.Stmt, in scope) {
	parts, _ := flatten(s, syntax.Pipe, syntax.PipeAll)
	in = in.asSubshell()
	if in.condition && !passesTextOn(parts[len(parts)-1]) {
		for _, part := range parts {
			r.statement(part, in)
		}
		return
	}
	r.hasPipe = true
	r.insert(offset(start(parts[0])), "{ { ")
	for i, part := range parts {
		r.insert(offset(start(part)), "( _actiond_enter %d && :; ( ", i+1)
		inPart := in
		inPart.feeding = in.feeding || i < len(parts)-1
		r.statement(part, inPart)
		r.insert(end(part), " ) %d>&- %d>&-; exit )", r.codes, r.output)
	}
	r.insert(end(s), " >&%[1]d; } %[2]d>&1 | _actiond_judge %[3]d; _actiond_keep; } %[1]d>&1", r.output, r.codes, len(parts))
}
