package redact

import (
	"bytes"
	"slices"
	"strings"
)

const (
	minSecretLength = 6
	maxNameLength   = 128
)

// IsSecret reports whether an environment variable looks secret, by its name or its value.
func IsSecret(name, value string) bool {
	return value != "" && (isSecretVariable(name) || String(value) != value || holdsPassword(value))
}

// isSecretVariable is wider than isSecretName: a name in the environment is
// never prose, so the telling word may stand anywhere, as in DEPLOY_TOKEN_PROD.
func isSecretVariable(name string) bool {
	words := strings.Split(strings.ToLower(name), "_")
	switch words[len(words)-1] {
	case "file", "path", "dir", "home", "sock", "socket", "url", "uri", "endpoint", "host", "port", "id", "name", "user",
		"username", "type", "mode", "method", "enabled", "ttl", "timeout", "length", "limit", "helper", "command", "provider":
		return strings.Contains(strings.ToLower(name), "webhook_ur")
	case "key", "pat", "dsn", "cookie", "webhook", "auth":
		return true
	}
	if name == "GOOGLE_APPLICATION_CREDENTIALS" { // a path
		return false
	}
	for i := range words {
		if isSecretName(strings.Join(words[:i+1], "_")) {
			return true
		}
	}
	return false
}

// secretNameAnchors holds a rare part of each ending that isSecretName knows.
func secretNameAnchors() []string {
	return []string{"sswo", "sswd", "sphr", "toke", "ecre", "ntia", "_key", "-key", ".key", "ikey", "skey", "ekey", "tkey", "_pas", "_pwd", "_aut"}
}

func isSecretName(name string) bool {
	name = strings.ToLower(name)
	endsIn := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
	}
	if stem, ok := strings.CutSuffix(strings.TrimSuffix(name, "_base"), "key"); ok {
		name = strings.TrimRight(stem, "_-.")
		return endsIn("api", "access", "secret", "private", "account", "client", "signing", "encryption", "master", "license", "deploy", "ssh", "auth")
	}
	return endsIn("password", "passwd", "passphrase", "token", "secret", "credential", "credentials", "_pass", "_pwd", "_auth") &&
		!endsIn("publickeytoken") // part of a .NET assembly's name
}

// matchAssignment masks the value in "name": "value", NAME=value and name: value.
func (s *scanner) matchAssignment(line []byte, at int) int {
	nameStart, nameEnd := at, skip(line, at, isDotted)
	separator := skip(line, nameEnd, func(c byte) bool { return isQuote(c) || c == '\\' })
	quotedName := separator > nameEnd
	separator = skip(line, separator, isBlank)
	sign := byteAt(line, separator)
	if sign != ':' && sign != '=' || byteAt(line, separator+1) == sign {
		return nameEnd
	}
	for nameStart > 0 && nameEnd-nameStart < maxNameLength && isDotted(line[nameStart-1]) {
		nameStart--
	}
	name := line[nameStart:nameEnd]
	if !isSecretName(string(name)) {
		return nameEnd
	}
	opening := skip(line, separator+1, isBlank)
	start, end, quoted := valueAt(line, opening)
	value := line[start:end]
	tight := sign == '=' && separator == nameEnd && opening == separator+1
	before := byteAt(line, nameStart-1)

	var secret bool
	switch {
	case quoted && (quotedName || tight):
		secret = true
	case !quoted && (byteAt(line, start) == '[' || sign == ':' && opening == separator+1): // "[secure]", module:function
	case tight && (before == '/' || before == '['): // the parameters of a test
		secret = len(value) >= 16 && looksRandom(value)
	case tight:
		secret = !slices.ContainsFunc(name, isLower) || !isCode(value, byteAt(line, end))
	default: // prose has these forms too
		secret = looksRandom(value) && (quoted || len(bytes.TrimSpace(line[end:])) == 0)
	}
	if !secret || !couldBeSecret(string(value)) {
		if quoted {
			return start
		}
		return end
	}
	s.found(nameStart, start, end, "")
	return end
}

// valueAt finds the quoted or bare value at line[i:].
func valueAt(line []byte, i int) (start, end int, quoted bool) {
	if hasPrefix(line[i:], `\"`) { // JSON inside a JSON string
		return i + 2, skip(line, i+2, func(c byte) bool { return c >= ' ' && c != '\\' && c != '"' }), true
	}
	quote := byteAt(line, i)
	if !isQuote(quote) {
		return i, skip(line, i, func(c byte) bool { return c > ' ' && strings.IndexByte("\"'`&;,)]", c) < 0 }), false
	}
	for end = i + 1; end < len(line) && line[end] != quote && line[end] >= ' '; end++ {
		if line[end] == '\\' && byteAt(line, end+1) >= ' ' {
			end++
		}
	}
	return i + 1, end, true
}

// isCode spots the keyword arguments that tracebacks quote: login(password=form.password).
func isCode(value []byte, next byte) bool {
	name := skip(value, 0, func(c byte) bool { return isLower(c) || isUpper(c) || c == '_' || c == '.' })
	if name == len(value) {
		return next == ',' || next == ')' || isSecretName(string(value))
	}
	return value[name] == '(' || value[name] == '['
}

func looksRandom(value []byte) bool {
	return len(value) >= 8 && slices.ContainsFunc(value, isDigit) &&
		(slices.ContainsFunc(value, isLower) || slices.ContainsFunc(value, isUpper)) &&
		!bytes.ContainsAny(value, " :(<[{") && !isWords(value) &&
		(bytes.IndexByte(value, '.') < 0 || len(value) >= 24 && bytes.IndexByte(value, '/') < 0)
}

func couldBeSecret(value string) bool {
	if len(value) < minSecretLength || isPlaceholder(value) {
		return false
	}
	switch strings.ToLower(value) {
	case "password", "secret", "postgres", "localhost", "default", "enabled", "disabled", "required", "optional",
		"undefined", "testing", "example", "staging", "production", "development", "string", "always", "github",
		"postgresql", "mariadb", "mongodb", "rabbitmq", "elastic", "docker", "runner", "travis", "circleci", "tester",
		"testdb", "database", "failed", "failure", "passed", "assert", "python", "django", "unused", "ignored", "placeholder":
		return false
	}
	return true
}

// isPlaceholder spots what stands for a secret: ${{ secrets.X }}, $TOKEN, <token>, ***.
func isPlaceholder(value string) bool {
	if name, ok := strings.CutPrefix(value, "$"); ok && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" {
		return true
	}
	return strings.Trim(value, "*") == "" || value[0] == '<' && strings.HasSuffix(value, ">") ||
		strings.HasPrefix(value, "${") || strings.HasPrefix(value, "$(") || strings.HasPrefix(value, "{{")
}
