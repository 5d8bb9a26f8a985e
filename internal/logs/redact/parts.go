package redact

import (
	"encoding/base64"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A part is a line of a known secret, or a password inside one.
type part struct {
	text   string
	random []bool // by byte
	// compound is a URL, a connection string, JSON or a path, whose words are no secret.
	compound bool
	// inner is a password that was found in a compound.
	inner bool
}

// partsOf lists what must not be shown of a secret value.
func partsOf(secret string) (parts []part) {
	secret = string(appendPlain(nil, []byte(secret)))
	isJSON := strings.HasPrefix(strings.TrimSpace(secret), "{")
	for line := range strings.Lines(secret + "\n" + decodedBase64(secret)) {
		line = strings.TrimSpace(line)
		if !couldBeSecret(line) || strings.HasPrefix(line, "-----") || isExistingPath(line) {
			continue
		}
		whole := part{text: line, random: randomBytes(line)}
		if looksLikePath(line) {
			whole.compound = true
			clear(whole.random)
		}
		found := dissect(line)
		var public strings.Builder
		for _, r := range found.public {
			clear(whole.random[r.start:r.end])
			public.WriteString(line[r.start:r.end] + " ")
		}
		for _, password := range found.passwords {
			if couldBeSecret(password) && !strings.Contains(public.String(), password) { // as in app:app@db/app
				parts = append(parts, part{text: password, random: randomBytes(password), inner: true})
			}
		}
		whole.compound = whole.compound || isJSON || len(found.public) > 0
		parts = append(parts, whole)
	}
	return parts
}

// decodedBase64 is the text that a value such as npm's _auth stands for, or "".
func decodedBase64(value string) string {
	decoded, err := base64.StdEncoding.DecodeString(value)
	isBinary := func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) }
	if err != nil || strings.ContainsFunc(string(decoded), isBinary) {
		return ""
	}
	return string(decoded)
}

// isExistingPath spots a variable such as TLS_KEY that only says where the secret is.
func isExistingPath(value string) bool {
	if value[0] != '/' {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil
}

func looksLikePath(value string) bool {
	rest, rooted := strings.CutPrefix(strings.TrimLeft(value, "~."), "/")
	folder, _, nested := strings.Cut(rest, "/")
	isLowerCase := len(folder) >= 3 && skip([]byte(folder), 0, isLower) == len(folder)
	return rooted && nested && (isLowerCase || folder == "Users" || strings.HasPrefix(folder, "."))
}

type byteRange struct{ start, end int }

// anatomy is what a value is made of.
type anatomy struct {
	passwords []string
	public    []byteRange // schemes, hosts, users and the names of databases
}

func dissect(value string) (a anatomy) {
	a.readURLs(value)
	a.readFields(value)
	if !strings.Contains(value, "://") {
		a.readLogin(value)
	}
	return a
}

// holdsPassword reports whether a value is a URL or a connection string with a password.
func holdsPassword(value string) bool {
	var a anatomy
	a.readURLs(value)
	a.readFields(value)
	if isDSN(value) {
		a.readLogin(value)
	}
	return slices.ContainsFunc(a.passwords, func(password string) bool { return !isPlaceholder(password) })
}

// longUser is the length from which a URL's user may be a token.
const longUser = 16

// readURLs does not use net/url: passwords with a bare / or # are common, and so are lists of URLs.
func (a *anatomy) readURLs(value string) {
	for at := 0; ; {
		separator := strings.Index(value[at:], "://")
		if separator < 0 {
			return
		}
		start := at + separator + len("://")
		scheme := len(strings.TrimRightFunc(value[:at+separator], unicode.IsLetter))
		rest, _, _ := strings.Cut(value[start:], "://")
		rest = rest[:indexAny(rest, " \t")]
		user, password, host := splitAuthority(rest)
		end := host + indexAny(rest[host:], `/?#;,"`)
		if password != "" { // then the path is not what grants access
			end = host + indexAny(rest[host:], `?#;,"`)
			a.addEscaped(password)
		}
		if len(user) >= longUser {
			user = ""
		}
		a.public = append(a.public, byteRange{scheme, start + len(user)}, byteRange{start + host - 1, start + end})
		at = start
	}
}

// splitAuthority reads what follows "://". host is an offset.
func splitAuthority(text string) (user, password string, host int) {
	first := strings.IndexByte(text, '@')
	if first < 0 {
		return "", "", 0
	}
	last := strings.LastIndexByte(text[:first+indexAny(text[first:], `/?,"`)], '@')
	user, password, _ = strings.Cut(text[:last], ":")
	afterPort := strings.TrimLeft(password, "0123456789")
	isPort := afterPort != password && afterPort != "" && strings.ContainsAny(afterPort[:1], `/?;,"`)
	if isPort || strings.ContainsAny(user, `/?#;,"`) { // the @ comes after the host
		return "", "", 0
	}
	return user, password, last + 1
}

// field matches name=value and "name": value. A value may be in quotes, or in braces as ODBC has it.
var field = sync.OnceValue(func() *regexp.Regexp {
	const quoted = `"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.|'')*)'`
	return regexp.MustCompile(`([\w.-]+)(?: *= *(?:` + quoted + `|\{((?:[^}]|\}\})*)\}|([^\s;&]+))|" *: *(?:` + quoted + `))`)
})

func (a *anatomy) readFields(value string) {
	if !strings.ContainsAny(value, `="`) {
		return
	}
	for _, match := range field().FindAllStringSubmatchIndex(value, -1) {
		name := strings.ToLower(value[match[2]:match[3]])
		offsets := slices.DeleteFunc(match[4:], func(offset int) bool { return offset < 0 })
		content := value[offsets[0]:offsets[1]]
		switch name {
		case "host", "hostaddr", "server", "source", "address", "port", "database", "dbname", "catalog",
			"user", "username", "uid", "id", "accountname", "project_id", "client_email":
			a.public = append(a.public, byteRange{match[0], match[1]})
		case "pwd", "pass", "sig":
			a.addEscaped(content)
		default:
			if isSecretName(name) {
				a.addEscaped(content)
			}
		}
	}
}

// readLogin reads user:password, alone or before the address of a MySQL server.
func (a *anatomy) readLogin(value string) {
	user, password, found := strings.Cut(value, ":")
	if !found || strings.ContainsAny(user, " \"=") {
		return
	}
	if host := strings.LastIndexByte(password, '@'); host >= 0 && isDSN(value) {
		a.public = append(a.public, byteRange{0, len(user)}, byteRange{len(user) + 1 + host, len(value)})
		password = password[:host]
	}
	a.passwords = append(a.passwords, password)
}

func isDSN(value string) bool {
	return strings.Contains(value, "@tcp(") || strings.Contains(value, "@unix(")
}

// addEscaped adds a password as it is written, and as a program has it after parsing.
func (a *anatomy) addEscaped(password string) {
	if password == "" {
		return
	}
	decoded, _ := url.PathUnescape(password) // "" if it is not percent-encoded
	unquoted := password
	if strings.ContainsAny(password, `\'}`) {
		unquoted = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `''`, `'`, `}}`, `}`).Replace(password)
	}
	for _, form := range []string{password, decoded, unquoted} {
		if form != "" && !slices.Contains(a.passwords, form) {
			a.passwords = append(a.passwords, form)
		}
	}
}

// indexAny is the offset of the first of the characters in text, or its length.
func indexAny(text, characters string) int {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return i
	}
	return len(text)
}
