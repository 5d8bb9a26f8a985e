package redact

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
)

// Made-up tokens are put together here so that no scanner flags this file.
const (
	random36    = "aB3dE5gH7jK9mN1pQ2" + "sT4vW6yZ8cF0hJ2lM4"
	githubToken = "gh" + "p_" + random36
	jwt         = "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxIn0." + random36
	keyBegin    = "-----BEGIN RSA " + "PRIVATE KEY-----"
	keyEnd      = "-----END RSA " + "PRIVATE KEY-----"
	keyLine     = "MIIE" + random36 + "+/abcdefghijklmnopqrstuv"
	literal     = "correct horse battery"
)

var secretCases = map[string]string{
	"use " + githubToken + ".":                                         "use ***.",
	"gh" + "s_1234_" + jwt + " expired":                                "*** expired",
	"github" + "_pat_11ABCDEFG0_" + random36:                           "***",
	"gl" + "pat-" + random36[:20]:                                      "***",
	"id AK" + "IAQ3EGRZ7XW2LM5NPD,":                                    "id ***,",
	"xo" + "xb-1234567890-1234567890-" + random36[:24]:                 "***",
	"np" + "m_" + random36:                                             "***",
	"s" + "k-ant-api03-" + random36:                                    "***",
	"s" + "k-" + random36:                                              "***",
	"?key=AI" + "za" + random36[:35]:                                   "?key=***",
	"sk" + "_live_" + random36:                                         "***",
	"cookie " + jwt:                                                    "cookie ***",
	"> Authorization: Bearer abc.def-123":                              "> Authorization: Bearer ***",
	`{"authorization":"Basic dXNlcjpwYXNz"}`:                           `{"authorization":"Basic ***"}`,
	"postgres://app:p@ss@db:5432/x":                                    "postgres://app:***@db:5432/x",
	"https://" + random36 + "@example.com/r.git":                       "https://***@example.com/r.git",
	`{"client_secret": "a \"b\" cdef", "status": "failed"}`:            `{"client_secret": "***", "status": "failed"}`,
	`"{\"apiKey\":\"abcdef12\",\"n\":1}"`:                              `"{\"apiKey\":\"***\",\"n\":1}"`,
	"+ DB_PASSWORD=swordfish make":                                     "+ DB_PASSWORD=*** make",
	"GET /x?access_token=abc123def&page=2":                             "GET /x?access_token=***&page=2",
	"aws_secret_access_key = " + random36:                              "aws_secret_access_key = ***",
	"  password: hunter2hunter2\r\n":                                   "  password: ***\r\n",
	"say " + literal + "!":                                             "say ***!",
	"say correct \x1b[1;31mhorse\x1b[0m battery\x1b[0m!":               "say ***\x1b[0m!",
	"\x1b[31m" + githubToken[:9] + "\x1b[m\x1b[K" + githubToken[9:]:    "\x1b[31m***",
	"a first-line b\nsecond-line\n":                                    "a *** b\n***\n",
	keyBegin + "\n" + keyLine + "\nQUJD==\n" + keyEnd + "\n" + keyLine: keyBegin + "\n***\n***\n" + keyEnd + "\n" + keyLine,
	"db | " + keyBegin + "\r\ndb | Proc-Type: 4,ENCRYPTED\r\ndb |\r\ndb | " + keyLine + "\r\n": "db | " + keyBegin + "\r\ndb | Proc-Type: 4,ENCRYPTED\r\ndb |\r\ndb | ***\r\n",
	`{"k":"` + keyBegin + `\n` + keyLine + `\nQQ==\n` + keyEnd + `","ok":false}`:               `{"k":"` + keyBegin + "***" + keyEnd + `","ok":false}`,
}

var ordinaryText = []string{
	"main.go:3:1: syntax error: unexpected token: IDENTIFIER",
	"error: expected one of `,` or `;`, found token: 'semicolon'",
	"--- FAIL: TestToken/password=too_short (0.00s)",
	"FAILED test_auth.py::test_login[token=expired1] - assert 1 == 2",
	"    login(user=user, password=form.password)",
	"    token=lexer.next_token()",
	"PublicKeyToken=b77a5c561934e089, API_TOKEN=[secure] erl_pass:translate/2",
	"if token==expected_value {",
	"password: expected 3 got 4",
	"token: ${{ secrets.GITHUB_TOKEN }}",
	`GH_TOKEN=${{ secrets.X }} NPM_TOKEN="$NPM_TOKEN" https://x:${TOKEN}@example.com`,
	"HEAD is now at 3f786850e387550fdab836ed7e6dc881de23001b",
	"Authorization: Bearer token missing",
	"task-" + random36 + " sk-learn-compatible-estimators-for-tests-v2 npm_config_cache",
	"https://example.com:8080/@scope/pkg ssh://git@example.com:22/r",
	`{"max_tokens": "1000000", "cache_key": "linux-abc123", "token": null}`,
	"true 1 postgres \xff\x00 é",
	keyBegin + "\nFAIL\nmain.go:1: boom\n3f786850e387550fdab836ed7e6dc881de23001b\nok\n" + keyLine + "\n",
}

func masked(input string, writeSize int) string {
	var out bytes.Buffer
	w := NewWriter(&out, []string{literal, "true", "1", "", "postgres", "first-line\r\n  second-line\n"})
	for piece := range slices.Chunk([]byte(input), writeSize) {
		_, _ = w.Write(piece)
	}
	_ = w.Close()
	return out.String()
}

func TestSecretsAreMaskedHoweverTheyAreSplit(t *testing.T) {
	for input, want := range secretCases {
		for _, size := range []int{1, 7, window} {
			if got := masked(input, size); got != want {
				t.Errorf("%q in writes of %d:\n got %q\nwant %q", input, size, got, want)
			}
		}
	}
}

func TestOrdinaryTextIsUntouched(t *testing.T) {
	for _, text := range ordinaryText {
		if got := masked(text, window); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestCompleteLinesArePassedOnAtOnce(t *testing.T) {
	var out bytes.Buffer
	_, _ = NewWriter(&out, nil).Write([]byte("one\ntwo\n" + githubToken[:10]))
	if out.String() != "one\ntwo\n" {
		t.Errorf("got %q", &out)
	}
}

func TestHugeLineIsMaskedInBoundedMemory(t *testing.T) {
	unit := "é " + githubToken + " PASSWORD=swordfish \x1b[1m" + literal + " "
	count := 10 << 20 / len(unit)
	var out bytes.Buffer
	w := NewWriter(&out, []string{literal})
	_, _ = w.Write([]byte(strings.Repeat(unit, count)))
	if held := cap(w.pending) + cap(w.out) + cap(w.plain); held > 8*window {
		t.Errorf("holds %d bytes", held)
	}
	_ = w.Close()
	if out.String() != strings.Repeat("é *** PASSWORD=*** \x1b[1m*** ", count) {
		t.Error("a secret at the edge of a window was missed")
	}
}

func TestWriteErrorIsReported(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	if _, err := NewWriter(writer, nil).Write([]byte("line\n")); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestIsSecret(t *testing.T) {
	for want, variables := range map[bool][]string{
		true: {
			"GH_TOKEN=x", "PGPASSWORD=x", "AWS_SECRET_ACCESS_KEY=x", "STRIPE_KEY=x", "npm_config__auth=x", "MYSQL_PWD=x",
			"DEPLOY_TOKEN_PROD=x", "SLACK_WEBHOOK_URL=x", "DATABASE_URL=postgres://u:p@db/x", "ANYTHING=" + githubToken,
		},
		false: {
			"SSH_AUTH_SOCK=/tmp/s", "GOPRIVATE=example.com", "PWD=/a", "OLDPWD=/a", "GIT_AUTHOR_NAME=A", "DB_PASSWORD_FILE=/run/p",
			"PATH=/bin", "GH_TOKEN=", "DATABASE_URL=postgres://db/x", "TOKENIZERS_PARALLELISM=false", "GIT_ASKPASS=/bin/x", "GOAUTH=netrc",
		},
	} {
		for _, variable := range variables {
			if name, value, _ := strings.Cut(variable, "="); IsSecret(name, value) != want {
				t.Errorf("IsSecret(%s) is not %v", variable, want)
			}
		}
	}
}

func TestFindReportsOnlyCertainSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"a\n+token := \"" + githubToken + "\"\n":      "GitHub token",
		"+" + keyBegin + "\n+" + keyLine + "\n":       "private key",
		"header := \"" + keyBegin + "\"\nreturn nil":  "",
		"PASSWORD=swordfish postgres://u:p@db " + jwt: "",
		"AK" + "IAIOSFODNN7EXAMPLE":                   "",
		"gh" + "p_" + strings.Repeat("x", 36):         "",
	} {
		if kind, line, found := Find([]byte(text)); kind != want || found != (want != "") || found && line != 2 {
			t.Errorf("Find(%q) = %q, %d, %v", text, kind, line, found)
		}
	}
}

func FuzzAnySplitGivesTheSameOutput(f *testing.F) {
	for input := range secretCases {
		f.Add(input, uint16(3), false)
	}
	for _, input := range ordinaryText {
		f.Add(input, uint16(999), true)
	}
	f.Fuzz(func(t *testing.T, input string, size uint16, long bool) {
		if long {
			input = strings.Repeat(" ", window-overlap-len(input)%64) + input + strings.Repeat(" ", overlap)
		}
		whole := masked(input, len(input)+1)
		if split := masked(input, int(size)+1); split != whole {
			t.Errorf("split %q, whole %q", split, whole)
		}
		if strings.Count(whole, "\n") != strings.Count(input, "\n") {
			t.Errorf("the number of lines changed: %q", whole)
		}
	})
}
