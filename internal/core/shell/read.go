package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Bounds on the work that a text can cause.
const (
	maxScript   = 256 << 10 // a longer text is read line by line, and a longer line not at all
	maxMistakes = 32        // in one line
	maxQuoting  = 3         // scripts inside arguments inside scripts
)

// Call is one simple command, or the head of a `for` loop.
type Call struct {
	Words      []string // the program and its arguments without quotes; variables stay as they are written
	Written    []string // the same with their quotes, after any assignments
	Then       string   // the operator that follows it: &&, ||, | or none
	Redirected bool
}

// Assignments returns the NAME=value words before the program, as written.
func (c Call) Assignments() []string { return c.Written[:len(c.Written)-len(c.Words)] }

// Has reports whether the call has the words of the phrase, one after the other.
func (c Call) Has(phrase string) bool {
	return strings.Contains(" "+strings.Join(c.Words, " ")+" ", " "+phrase+" ")
}

// Option returns an option with its value as they are written, such as "-tags=a" or "-tags a", or "".
func (c Call) Option(name string) string {
	for i, word := range c.Written {
		if word == name && i+1 < len(c.Written) {
			return word + " " + c.Written[i+1]
		} else if strings.HasPrefix(word, name+"=") {
			return word
		}
	}
	return ""
}

// Calls returns the commands of a script in order, those in substitutions too. Text that is only
// partly shell, such as a recipe or a CI file, is read line by line, and around its mistakes.
func Calls(text string) (calls []Call) {
	if calls, ok := callsOf(text); ok {
		return calls
	}
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		found, ok := callsOf(line)
		if !ok && len(line) <= maxScript {
			found = fragments(line)
		}
		calls = append(calls, found...)
	}
	return calls
}

// Reachable is Calls with the commands that are handed to others as text, as to `sh -c`, and without messages.
func Reachable(text string) []Call { return reachable(text, maxQuoting) }

func reachable(text string, depth int) (calls []Call) {
	for _, call := range Calls(text) {
		if len(call.Words) > 0 && (call.Words[0] == "echo" || call.Words[0] == "printf") {
			continue
		}
		calls = append(calls, call)
		for i, word := range call.Words {
			isQuoted := word != call.Written[len(call.Assignments())+i]
			if depth > 0 && isQuoted && strings.ContainsAny(word, " \t\n") {
				calls = append(calls, reachable(word, depth-1)...)
			}
		}
	}
	return calls
}

// OnlyPrints reports whether a script does nothing but print and exit, as a placeholder does.
func OnlyPrints(text string) bool {
	file, idle := parseLeniently(text)
	if !idle {
		return false
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if s, ok := node.(*syntax.Stmt); ok {
			_, isList := s.Cmd.(*syntax.BinaryCmd)
			call, isCall := s.Cmd.(*syntax.CallExpr)
			prints := isCall && slices.Contains([]string{"echo", "exit", "true", ":"}, literals(call)[0])
			idle = idle && s.Redirs == nil && (isList || prints)
		}
		return idle
	})
	return idle
}

func parseLeniently(text string) (*syntax.File, bool) {
	if len(text) > maxScript {
		return nil, false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	return file, err == nil
}

func callsOf(text string) (calls []Call, ok bool) {
	file, ok := parseLeniently(text)
	if !ok {
		return nil, false
	}
	then := map[*syntax.Stmt]string{}
	syntax.Walk(file, func(node syntax.Node) bool {
		s, ok := node.(*syntax.Stmt)
		if !ok {
			return true
		}
		call := Call{Then: then[s], Redirected: s.Redirs != nil}
		switch command := s.Cmd.(type) {
		case *syntax.BinaryCmd:
			then[command.X], then[command.Y] = strings.Replace(command.Op.String(), "|&", "|", 1), then[s]
		case *syntax.CallExpr:
			for _, assignment := range command.Assigns {
				call.Written = append(call.Written, source(text, assignment))
			}
			call.add(text, command.Args...)
		case *syntax.ForClause:
			if loop, ok := command.Loop.(*syntax.WordIter); ok {
				call.Words = []string{"for", loop.Name.Value, "in"}
				call.Written = slices.Clone(call.Words)
				call.add(text, loop.Items...)
			}
		}
		if call.Written != nil {
			calls = append(calls, call)
		}
		return true
	})
	return calls, true
}

// fragments takes each run of words in a line that does not parse for a command.
func fragments(line string) (calls []Call) {
	openers := []string{"if", "then", "elif", "else", "while", "until", "do", "{", "!"}
	for mistakes := 0; line != "" && mistakes < maxMistakes; mistakes++ {
		var call Call
		end, failed := 0, false
		for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
			if failed = err != nil; failed {
				break
			}
			end = min(len(line), offset(word.End()))
			if call.Words != nil || !slices.Contains(openers, word.Lit()) {
				call.add(line, word)
			}
		}
		rest := strings.TrimLeft(line[end:], " \t")
		line = ""
		if failed && rest != "" {
			line = strings.TrimLeft(rest[1:], "&|")
			if operator := rest[:len(rest)-len(line)]; operator == "&&" || operator[0] == '|' {
				call.Then = operator
			}
			call.Redirected = rest[0] == '<' || rest[0] == '>'
		}
		if call.Words != nil {
			calls = append(calls, call)
		}
	}
	return calls
}

func (c *Call) add(text string, words ...*syntax.Word) {
	for _, word := range words {
		c.Words, c.Written = append(c.Words, unquoted(text, word.Parts)), append(c.Written, source(text, word))
	}
}

func unquoted(text string, parts []syntax.WordPart) string {
	var value strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value.WriteString(unescaped(part.Value))
		case *syntax.SglQuoted:
			value.WriteString(part.Value)
		case *syntax.DblQuoted:
			value.WriteString(unquoted(text, part.Parts))
		default:
			value.WriteString(source(text, part))
		}
	}
	return value.String()
}

// source returns a node as it is written. The parser's offsets can be wrong inside backquotes.
func source(text string, node syntax.Node) string {
	end := min(len(text), offset(node.End()))
	return text[min(end, offset(node.Pos())):end]
}

// unescaped drops the backslashes that stand for quotes. Others mostly belong to patterns.
func unescaped(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return strings.NewReplacer(`\\`, `\`, `\ `, " ", `\"`, `"`, `\'`, "'").Replace(text)
}

// Runs reports whether one of the commands that a text can reach has the words of the phrase.
func Runs(text, phrase string) bool {
	first, _, _ := strings.Cut(phrase, " ")
	has := func(call Call) bool { return call.Has(phrase) }
	return strings.Contains(text, first) && slices.ContainsFunc(Reachable(text), has)
}
