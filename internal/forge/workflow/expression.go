package workflow

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
)

// An evaluator works out ${{ }} expressions from actionlint's syntax tree. It
// notes each value that only GitHub has, since a result built on one proves nothing.
type evaluator struct {
	workflow *Workflow
	contexts object
	files    fs.FS // for hashFiles
	failed   bool  // a step has failed
	unknowns []string
	err      error // the first
	at       *actionlint.Pos
}

func (e *evaluator) fail(message string) {
	if e.err == nil {
		e.err = e.workflow.errorAt(e.at, message)
	}
}

// A template is text with expressions: each part is a string or an ExprNode.
type template []any

func parseTemplate(source string) (template, error) {
	var parts template
	for {
		before, rest, found := strings.Cut(source, "${{")
		if before != "" {
			parts = append(parts, before)
		}
		if !found {
			return parts, nil
		}
		lexer := actionlint.NewExprLexer(rest)
		node, err := actionlint.NewExprParser().Parse(lexer)
		if err != nil {
			return nil, errors.New("invalid expression: " + err.Message)
		}
		parts, source = append(parts, node), rest[lexer.Offset():]
	}
}

// conditionSource adds the braces that an `if` may leave out.
func conditionSource(condition *actionlint.String) *actionlint.String {
	if condition == nil || strings.Contains(condition.Value, "${{") {
		return condition
	}
	return &actionlint.String{Value: "${{" + condition.Value + " }}", Pos: condition.Pos}
}

func (e *evaluator) parse(s *actionlint.String) template {
	if s == nil {
		return nil
	}
	e.at = s.Pos
	parts, err := parseTemplate(s.Value)
	if err != nil {
		e.fail(err.Error())
	}
	return parts
}

// value keeps the type of an expression that stands alone.
func (e *evaluator) value(s *actionlint.String) any {
	parts := e.parse(s)
	var joined strings.Builder
	for _, part := range parts {
		if node, ok := part.(actionlint.ExprNode); ok {
			if part = e.known(node); len(parts) == 1 {
				return part
			}
		}
		joined.WriteString(toString(part))
	}
	return joined.String()
}

func (e *evaluator) text(s *actionlint.String) string { return toString(e.value(s)) }

// deferred is value, but what is built on an unknown is one itself, and is noted only when it is used.
func (e *evaluator) deferred(s *actionlint.String) any {
	var value any
	if lacked := e.aside(func() { value = e.value(s) }); len(lacked) > 0 {
		return unknown(lacked[0])
	}
	return value
}

// aside returns the unknowns that some work reads, and does not note them.
func (e *evaluator) aside(work func()) (lacked []string) {
	noted := len(e.unknowns)
	work()
	lacked, e.unknowns = slices.Clone(e.unknowns[noted:]), e.unknowns[:noted]
	return lacked
}

// condition evaluates an `if`. Without a status function it implies success().
func (e *evaluator) condition(s *actionlint.String) bool {
	s = conditionSource(s)
	asksStatus := false
	for _, part := range e.parse(s) {
		if root, ok := part.(actionlint.ExprNode); ok {
			actionlint.VisitExprNode(root, func(node, _ actionlint.ExprNode, _ bool) {
				if call, ok := node.(*actionlint.FuncCallNode); ok {
					asksStatus = asksStatus || slices.Contains([]string{"success", "failure", "always", "cancelled"}, strings.ToLower(call.Callee))
				}
			})
		}
	}
	return (asksStatus || !e.failed) && (s == nil || truthy(e.value(s)))
}

// known evaluates node to a plain JSON value, with null for each unknown.
func (e *evaluator) known(node actionlint.ExprNode) any { return e.resolve(e.evaluate(node)) }

func (e *evaluator) resolve(value any) any {
	switch v := value.(type) {
	case unknown:
		e.unknowns = append(e.unknowns, string(v))
		return nil
	case partial:
		return e.resolve(unknown(v.name))
	case filtered:
		return e.resolve([]any(v))
	case []any:
		resolved := make([]any, len(v))
		for i, item := range v {
			resolved[i] = e.resolve(item)
		}
		return resolved
	case object:
		resolved := make(object, len(v))
		for key, item := range v {
			resolved[key] = e.resolve(item)
		}
		return resolved
	}
	return value
}

func (e *evaluator) evaluate(node actionlint.ExprNode) any {
	switch n := node.(type) {
	case *actionlint.BoolNode:
		return n.Value
	case *actionlint.IntNode:
		return float64(n.Value)
	case *actionlint.FloatNode:
		return n.Value
	case *actionlint.StringNode:
		return n.Value
	case *actionlint.VariableNode:
		if value, ok := e.contexts[n.Name]; ok {
			return value
		}
		if _, exists := actionlint.AllContexts[n.Name]; !exists {
			e.fail("there is no context named " + n.Name)
		}
		return unknown(n.Name)
	case *actionlint.ObjectDerefNode:
		return member(e.evaluate(n.Receiver), n.Property)
	case *actionlint.IndexAccessNode:
		return member(e.evaluate(n.Operand), e.known(n.Index))
	case *actionlint.ArrayDerefNode:
		return items(e.evaluate(n.Receiver))
	case *actionlint.NotOpNode:
		return !truthy(e.known(n.Operand))
	case *actionlint.LogicalOpNode:
		if left := e.known(n.Left); truthy(left) == (n.Kind == actionlint.LogicalOpNodeKindOr) {
			return left
		}
		return e.evaluate(n.Right)
	case *actionlint.CompareOpNode:
		return compare(n.Kind, order(e.known(n.Left), e.known(n.Right)))
	case *actionlint.FuncCallNode:
		return e.call(n)
	}
	return nil
}

func items(value any) any {
	all := filtered{}
	switch v := value.(type) {
	case unknown, partial:
		return member(v, "*")
	case []any:
		all = v
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all = append(all, v[key])
		}
	case filtered:
		for _, item := range v {
			inner := items(item)
			more, ok := inner.(filtered)
			if !ok {
				return inner
			}
			all = append(all, more...)
		}
	}
	return all
}

func compare(kind actionlint.CompareOpNodeKind, order float64) bool {
	switch kind {
	case actionlint.CompareOpNodeKindLess:
		return order < 0
	case actionlint.CompareOpNodeKindLessEq:
		return order <= 0
	case actionlint.CompareOpNodeKindGreater:
		return order > 0
	case actionlint.CompareOpNodeKindGreaterEq:
		return order >= 0
	case actionlint.CompareOpNodeKindEq:
		return order == 0
	}
	return order != 0
}
