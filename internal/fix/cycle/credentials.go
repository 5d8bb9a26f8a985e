package cycle

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"actiond/internal/logs/redact"
)

// A credential is a secret that has no provider's shape. Only the words around it give it away.
type credential struct {
	kind  string
	value string
	line  int
}

// A fileKind says how much a value must look like a secret to be taken for one.
type fileKind int

const (
	personal fileKind = iota // a tool's rc file or store of logins: any value that is no placeholder
	settings                 // a value that looks like a password
	source                   // code and prose: a long random value
	sample                   // tests and examples, whose values are made up
)

const (
	shortestPassword = 8
	shortestKey      = 16
	longestName      = 64
	// longestLine leaves out bundles and data, in which any word can be found.
	longestLine = 16 << 10
)

type credentialPatterns struct {
	assignment, address, pgpass, netrc, samplePath, reference, expression, marker, piece *regexp.Regexp
}

var patterns = sync.OnceValue(func() credentialPatterns {
	return credentialPatterns{
		// NAME=v, "name": "v", <name>v, key="name" value="v" and name v, where v may follow a scheme such as Bearer.
		assignment: regexp.MustCompile(`(?i)([\w.-]*(?:pass|pwd|token|secret|key|auth|credential|_pat\b)[\w.-]*)` +
			`(["']?\]?\s*(?::=|=>|[:=>])\s*|"\s+value=|",\s*|["']?\s+)` +
			`["']?(?:(?:bearer|basic|token)\s+)?([^\s"'<;,\\` + "`" + `]+)`),
		address: regexp.MustCompile(`\w://([^\s/:@"'<>?#]*)(?::([^\s/"'<>]+))?@[\w\[]`),
		pgpass:  regexp.MustCompile(`^[\w.*-]+:(?:\d{4,5}|\*):[\w*-]+:[\w.*-]+:(\S+)$`),
		netrc:   regexp.MustCompile(`(?m)^\s*(?:machine\s+\S+|default)\s+(?:login|password)\s`),
		samplePath: regexp.MustCompile(`(?:^|[/._-])(?i:tests?|specs?|testdata|testing|fixtures?|mocks?|fakes?|e2e|` +
			`examples?|samples?|snap|snapshots|cassettes)(?:$|[/._-])|[a-z]Tests?\.`),
		// A variable, a template, a path, a secret manager's address, a version, a ciphertext or a hash.
		reference: regexp.MustCompile(`^\$[\w:]+(?:$|/)|\$[{(]|\{\{|^[~.]*/.*/|://|^arn:|^\W*v?\d+\.\d+|\.\.\.|…|` +
			`^ENC[\[(]|^\{cipher\}|^\$2[aby]\$`),
		// What is code, or a file's name, unless it is random.
		expression: regexp.MustCompile(`^[$%{(\[!@*&#~/.]|\w[(\[]|^\w+:|\.[a-z]{2,4}$`),
		marker: regexp.MustCompile(
			`(?i)example|change.?(?:me|this|it)|your|placeholder|replace|redacted|insecure|dummy|xxxx|\*\*\*|^todo|here$`),
		piece: regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|\d+`),
	}
})

// kindOf goes by the name, and by the content where that has a form of its own.
func kindOf(name string, content []byte) fileKind {
	base := strings.ToLower(path.Base(name))
	extension := path.Ext(strings.TrimPrefix(base, "."))
	isSettings := slices.Contains(strings.Fields(`.json .jsonc .json5 .yml .yaml .toml .ini .cfg .cnf .conf .config .xml
		.properties .plist .tfvars .tfstate .hcl .txt .local .sh .bash .zsh .fish .ps1 .bat`), extension) || extension == ""
	switch {
	case isTemplate(base):
		return source
	case base[0] == '.' && (extension == "" || extension == ".local" || extension == ".cnf"),
		isSettings && patterns().netrc.Match(content):
		return personal
	case isSample(name):
		return sample
	case isSettings && (strings.Contains(base, "credential") || strings.Contains(base, "pgpass")):
		return personal
	case isSettings:
		return settings
	}
	return source
}

func isSample(name string) bool { return patterns().samplePath.MatchString(name) }

// credentials lists those of a text file, in the order of their lines.
func credentials(kind fileKind, content []byte) (found []credential) {
	if kind == sample || bytes.IndexByte(content, 0) >= 0 {
		return nil
	}
	number := 0
	for raw := range bytes.Lines(content) {
		number++
		if len(raw) > longestLine && kind == source {
			continue
		}
		for _, c := range kind.credentialsIn(strings.TrimSpace(string(raw))) {
			c.line = number
			found = append(found, c)
		}
	}
	return found
}

func (k fileKind) credentialsIn(line string) (found []credential) {
	if strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") {
		k = max(k, settings) // a comment has ordinary words
	}
	if strings.Contains(line, "://") {
		for _, match := range patterns().address.FindAllStringSubmatch(line, -1) {
			user, password := match[1], match[2]
			switch {
			case password != user && k.takesForSecret(password), isRandom(password, shortestPassword) && isLiteral(password):
				found = append(found, credential{kind: "a password in a URL", value: password})
			case k != source && isRandom(user, shortestKey) && isLiteral(user):
				found = append(found, credential{kind: "a token in a URL", value: user})
			}
		}
	}
	if k == personal {
		match := patterns().pgpass.FindStringSubmatch(line)
		if match != nil && k.takesForSecret(match[1]) {
			found = append(found, credential{kind: "a database password", value: match[1]})
		}
	}
	for rest := line; mayNameASecret(rest); {
		at := patterns().assignment.FindStringSubmatchIndex(rest)
		if at == nil {
			break
		}
		part := func(i int) string { return rest[at[2*i]:at[2*i+1]] }
		a := assignment{name: part(1), sign: part(2), value: part(3)}
		if k.isCredential(a, line) {
			found = append(found, credential{kind: "a password or token", value: a.value})
		}
		rest = rest[max(at[6], at[7]-longestName):] // the value may end in the next name
	}
	return found
}

// mayNameASecret spares most lines the cost of the pattern.
func mayNameASecret(text string) bool {
	if len(text) > longestLine {
		return true // folding it again for each match would cost more
	}
	text = strings.ToLower(text)
	words := []string{"pass", "pwd", "token", "secret", "key", "auth", "credential", "_pat"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

type assignment struct{ name, sign, value string }

func (k fileKind) isCredential(a assignment, line string) bool {
	const probe = "Zq8Wm2Xc7Vb5Nn1L" // any value that the masker takes for a secret, given the right name
	masks := func(text string) bool { return redact.String(text) != text }
	name := strings.ToLower(strings.NewReplacer("-", "_", ".", "_").Replace(a.name))
	// Prose and lists set words side by side too.
	if !strings.ContainsAny(a.sign, ":=>") && (k != personal || !isNetrcPassword(a, line)) {
		k = max(k, source)
	}
	switch {
	case !k.takesForSecret(a.value) || strings.Contains(name, "public"):
		return false
	case masks(a.name + `="` + probe + `"`):
		return true
	case !isRandom(a.value, shortestKey):
		return false
	case name == "authorization" || name == "client_key_data":
		return true
	}
	// Such names as STRIPE_KEY and "auth" say less, and in code they say nothing.
	return k != source && name != "key" && redact.IsSecret(name, "set")
}

func isNetrcPassword(a assignment, line string) bool {
	first, _, _ := strings.Cut(strings.Join(strings.Fields(line), " "), " ")
	return a.name == "password" && slices.Contains([]string{"machine", "default", "login", "password"}, first)
}

func (k fileKind) takesForSecret(value string) bool {
	switch {
	case len(value) < 6 || !isLiteral(value):
		return false
	case k == source:
		return isRandom(value, shortestKey)
	case isRandom(value, shortestPassword):
		return true
	case isStockValue(value):
		return false
	}
	mixed := strings.ContainsAny(value, "0123456789") && strings.ToLower(value) != strings.ToUpper(value)
	return k == personal || mixed && len(value) >= shortestPassword && !isIdentifier(value)
}

// isLiteral is false for what only stands for a secret.
func isLiteral(value string) bool {
	isCode := patterns().expression.MatchString(value) && !isRandom(value, shortestPassword)
	return !isCode && !patterns().reference.MatchString(value) && !patterns().marker.MatchString(value)
}

// isStockValue spots what a throw-away database gets, and switches: "postgres", "test-secret-123", "false".
func isStockValue(value string) bool {
	stock := strings.Fields(`pass password passwd pwd secret token key api access auth my super top not a so very strong some
		test testing dev development local ci fake mock sample demo default admin root user guest app db abc foo bar
		postgres postgresql mysql mariadb mongo redis rabbitmq minio minioadmin elastic
		true false none null required optional enabled disabled always never`)
	return !slices.ContainsFunc(patterns().piece.FindAllString(value, -1), func(piece string) bool {
		return piece[0] > '9' && !slices.Contains(stock, strings.ToLower(piece))
	})
}

// isIdentifier spots the names and versions that settings give under such keys: "oauth2-proxy", "2.1.0-beta1".
func isIdentifier(value string) bool {
	oneCase := value == strings.ToLower(value) || value == strings.ToUpper(value)
	return strings.Contains(value, ".") || oneCase && strings.ContainsAny(value, "-_/")
}

// isRandom tells drawn characters from words: they change between digits, capitals and small letters far more often.
func isRandom(value string, shortest int) bool {
	if len(value) < shortest {
		return false
	}
	pieces := patterns().piece.FindAllString(value, -1)
	characters := len(strings.Join(pieces, ""))
	return characters >= shortest && len(pieces) >= 5 && characters < 3*len(pieces) && strings.Count(value, ".") < 3
}
