package redact

import (
	"bytes"
	"slices"
)

// A tokenShape is a prefix that a provider puts before a run of random characters.
type tokenShape struct {
	kind      string
	prefixes  []string
	body      func(byte) bool
	minLength int // of the body
	// wordStart is for prefixes that also end ordinary words, as in "task-".
	wordStart bool
}

func tokenShapes() []tokenShape {
	upperOrDigit := func(c byte) bool { return isUpper(c) || isDigit(c) }
	return []tokenShape{
		{"GitHub token", []string{"ghp_", "gho_", "ghu_", "ghr_"}, isAlnum, 20, false},
		// An installation token may be ghs_<app id>_<JWT>.
		{"GitHub token", []string{"ghs_", "github_pat_"}, isDotted, 20, false},
		{"GitLab token", []string{"glpat-", "gldt-", "glrt-", "glptt-", "glcbt-"}, isDotted, 20, false},
		{"AWS access key", []string{"AKIA", "ASIA"}, upperOrDigit, 16, true},
		{"Slack token", []string{"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"}, isBase64URL, 20, true},
		{"Slack webhook", []string{"hooks.slack.com/services/"}, isBase64, 40, false},
		{"npm token", []string{"npm_"}, isAlnum, 36, false},
		{"PyPI token", []string{"pypi-AgE"}, isBase64URL, 50, false},
		{"OpenAI or Anthropic key", []string{"sk-"}, isBase64URL, 32, true},
		{"Google key", []string{"AIza"}, isBase64URL, 35, true},
		{"Google token", []string{"ya29.", "GOCSPX-"}, isDotted, 28, true},
		{"Stripe key", []string{"sk_live_", "rk_live_", "sk_test_", "rk_test_", "whsec_"}, isAlnum, 20, true},
	}
}

func (t tokenShape) match(s *scanner, line []byte, at int) int {
	i := slices.IndexFunc(t.prefixes, func(prefix string) bool { return hasPrefix(line[at:], prefix) })
	if i < 0 || t.wordStart && !startsWord(line, at) {
		return at
	}
	start := at + len(t.prefixes[i])
	end := skip(line, start, t.body)
	body := bytes.TrimRight(line[start:end], ".")
	if len(body) < t.minLength || isWords(body) {
		return start + max(0, len(body)-len(t.prefixes[i]))
	}
	kind := t.kind
	if isSample(body) {
		kind = ""
	}
	s.found(at, at, start+len(body), kind)
	return end
}

// startsWord also holds after an escape such as \n or %3D.
func startsWord(line []byte, at int) bool {
	return !isAlnum(byteAt(line, at-1)) || byteAt(line, at-2) == '\\' || byteAt(line, at-3) == '%'
}

// isWords tells a name such as "learn-compatible-estimators-v2" from random characters.
func isWords(body []byte) bool {
	words := bytes.FieldsFunc(body, func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	return len(words) > 2 && !slices.ContainsFunc(words, func(word []byte) bool {
		return len(word) >= 16 || len(word) >= 8 && slices.ContainsFunc(word, isDigit)
	})
}

// isSample spots the tokens of manuals: "AKIA…EXAMPLE", "ghp_xxxx…".
func isSample(body []byte) bool {
	return bytes.Contains(body, []byte("EXAMPLE")) || bytes.Count(body, body[len(body)-1:]) > len(body)/2
}

func (s *scanner) matchJWT(line []byte, at int) int {
	if !hasPrefix(line[at:], "eyJ") {
		return at
	}
	header := skip(line, at, isBase64URL)
	if header-at < 10 || !hasPrefix(line[header:], ".ey") {
		return header
	}
	payload := skip(line, header+1, isBase64URL)
	if byteAt(line, payload) != '.' {
		return payload
	}
	end := skip(line, payload+1, isBase64URL)
	s.found(at, at, end, "")
	return end
}

func (s *scanner) matchURLPassword(line []byte, at int) int {
	if !hasPrefix(line[at:], "://") {
		return at
	}
	start := at + len("://")
	end := skip(line, start, func(c byte) bool {
		return c > ' ' && c != '/' && c != '"' && c != '<' && c != '>'
	})
	userinfo := line[start : start+max(0, bytes.LastIndexByte(line[start:end], '@'))]
	user, password, ok := bytes.Cut(userinfo, []byte(":"))
	switch {
	case bytes.ContainsAny(user, "?#"):
	case len(user) >= 32 && looksRandom(user): // a token in the user's place
		s.found(at, start, start+len(userinfo), "")
	case ok && !isPlaceholder(string(password)):
		s.found(at, start+len(user)+1, start+len(userinfo), "")
	}
	return start
}

func (s *scanner) matchAuthorization(line []byte, at int) int {
	const header = "authorization"
	name := min(at+len(header), len(line))
	if !bytes.EqualFold(line[at:name], []byte(header)) {
		return at
	}
	start := skip(line, name, func(c byte) bool {
		return isBlank(c) || isQuote(c) || c == ':' || c == '=' || c == '\\' || c == '[' || c == '>'
	})
	if !bytes.ContainsAny(line[name:start], ":=") {
		return start
	}
	isCredential := func(c byte) bool { return isDotted(c) || isBase64(c) || c == '~' }
	end := skip(line, start, isCredential)
	switch string(bytes.ToLower(line[start:end])) {
	case "bearer", "basic", "token", "negotiate", "apikey":
		start = skip(line, end, isBlank)
		end = skip(line, start, isCredential)
		// A short word is prose, as in "Bearer token missing".
		if value := line[start:end]; len(value) >= 16 || len(value) >= minSecretLength && skip(value, 1, isLower) < len(value) {
			s.found(at, start, end, "")
		}
	default:
		if end-start >= 16 && looksRandom(line[start:end]) {
			s.found(at, start, end, "")
		}
	}
	return end
}
