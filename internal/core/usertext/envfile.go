package usertext

import (
	"errors"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"actiond/internal/core/fault"
)

var (
	assignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:export\s+)?([A-Za-z_]\w*)[ \t]*=`) })
	// secondAssignment would start another variable in a shell, and be part of the value in other readers.
	secondAssignment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s[A-Z_][A-Z0-9_]*=`) })
	quotedValue      = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?s)('[^']*'|"(?:[^"\\]|\\.)*")[ \t]*(?:#[^\n]*)?(?:\n|$)`)
	})
	substitution = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\["\\$]|\$\{[^}]*\}|\$\(|\$[A-Za-z_]\w*`) })
)

// ParseEnv reads a file of NAME=VALUE lines. Outside single quotes, $NAME is a
// variable of the file or else of env. Its errors never show a value.
func ParseEnv(name string, content []byte, env map[string]string) (map[string]string, error) {
	content, err := Decode(content)
	if err != nil {
		return nil, fault.New(fault.Usage, "%s: %v", name, err)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
	variables := map[string]string{}
	known := func(name string) (string, bool) {
		value, set := variables[name]
		if !set {
			value, set = env[name]
		}
		return value, set
	}
	for rest := text; ; {
		if rest = strings.TrimLeftFunc(rest, unicode.IsSpace); rest == "" {
			return variables, nil
		}
		if rest[0] == '#' {
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		}
		start, value := len(text)-len(rest), ""
		match := assignment().FindStringSubmatch(rest)
		if match == nil {
			err = errors.New("write it as NAME=VALUE, or start a comment with #")
		} else {
			value, rest, err = readValue(rest[len(match[0]):], known)
		}
		if err != nil {
			return nil, fault.New(fault.Usage, "%s:%d: %v", name, 1+strings.Count(text[:start], "\n"), err)
		}
		variables[match[1]] = value
	}
}

func readValue(text string, known func(string) (string, bool)) (value, rest string, err error) {
	trimmed := strings.TrimLeft(text, " \t\u00a0")
	switch first, _ := utf8.DecodeRuneInString(trimmed); first {
	case '“', '‘', '„':
		return "", "", errors.New("the value is in typographic quotes; use plain ones")
	case '\'', '"':
		match := quotedValue().FindStringSubmatch(trimmed)
		if match == nil {
			return "", "", errors.New("the quote is not closed, or more than a comment follows it")
		}
		if value, rest = match[1][1:len(match[1])-1], trimmed[len(match[0]):]; first == '\'' {
			return value, rest, nil
		}
	default:
		value, rest, _ = strings.Cut(text, "\n")
		value, _, _ = strings.Cut(value, " #")
		value, _, _ = strings.Cut(value, "\t#")
		if value = strings.TrimSpace(value); secondAssignment().MatchString(value) {
			return "", "", errors.New("put each variable on a line of its own, or the value in quotes")
		}
		if path, inHome := strings.CutPrefix(value, "~/"); inHome {
			value = "${HOME}/" + path
		}
	}
	value = substitution().ReplaceAllStringFunc(value, func(found string) string {
		if found[0] == '\\' {
			return found[1:]
		}
		replacement, set := known(strings.Trim(found, "${}"))
		if !set {
			err = errors.New("a $ in the value names no variable that is set; to keep it as it is, put the value in single quotes")
		}
		return replacement
	})
	return value, rest, err
}
