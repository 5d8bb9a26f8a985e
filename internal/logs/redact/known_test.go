package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"actiond/internal/testing/testkit"
)

const (
	token    = "Zq8kVw3LmN5pXr7TyU2bCd9Fg4Hj6Ks1"
	password = "Pw9xQ2mZ7vLk"
	awkward  = `x7$K<p&"2'm \Qz/é`
	alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

func maskInPieces(w func(io.Writer) *Writer, input string, size int) string {
	var out bytes.Buffer
	writer := w(&out)
	for piece := range slices.Chunk([]byte(input), size) {
		_, _ = writer.Write(piece)
	}
	_ = writer.Close()
	return out.String()
}

func TestPiecesAndSpellingsOfAKnownValueAreMasked(t *testing.T) {
	for _, c := range []struct{ value, text, want string }{
		{token, "assert 'Zq8kVw3LmN5p...Cd9Fg4Hj6Ks1' == 'x'", "assert '***...***' == 'x'"},
		{token, "FAILED t.py::test - assert 'Zq8kV...", "FAILED t.py::test - assert '***..."},
		{token, "key Zq8k…6Ks1 was refused", "key ***…*** was refused"},
		{token, "got Zq8kVw3LmN5p\x1b[7mXr7TyU2b\x1b[27mCd9!", "got ***!"},
		{token, "expected:<Zq8kVw3LmN5pXr7TyU2bCd9Fg4[Hj6Ks1]>", "expected:<***[***]>"},
		{token, "E  is Zq8kV\nE  w3LmN5pXr7TyU2bCd9Fg4Hj6K\nE  s1 now\ns1\n", "E  is ***\nE  ***\nE  *** now\ns1\n"},
		{token, "Zq8k\r\nVw3L\r\nmN5p\r\nok\r\n", "***\r\n***\r\n***\r\nok\r\n"},
		{token, "<Buffer 5a 71 38 6b 56 77 33 4c 6d 4e>", "<Buffer ***>"},
		{"correct horse battery staple", "'correct hors...attery staple'", "'***...***'"},
		{"postgres://app:" + password + "@db.example/app", "no login to db.example/app with " + password, "no login to db.example/app with ***"},
		{"redis://:p%40ss%2Fw0rd@cache:6379", "AUTH p@ss/w0rd", "AUTH ***"},
		{"amqp://app:a/b#c@d9Z@mq/vhost", "a/b#c@d9Z", "***"},
		{"https://a.example:8443,https://ci:" + password + "@b.example", password, "***"},
		{"mysql://root:swordfish@db/app", "denied: swordfish.", "denied: ***."},
		{"app:" + password + "@tcp(db7x2k9q:3306)/app", "db7x2k9q " + password, "db7x2k9q ***"},
		{`host=db7x2k9q password='it\'s mine' dbname=app`, "db7x2k9q: it's mine", "db7x2k9q: ***"},
		{"Server=db;Uid=sa;Pwd={a;b}}c9};", "a;b}c9", "***"},
		{"jdbc:postgresql://db/app?user=app&password=hunter2", "hunter2", "***"},
		{"https://hooks.example/services/" + token, "POST /services/" + token, "POST /***"},
		{`{"user": "app", "password": "hunter2"}`, "app hunter2", "app ***"},
		{base64.StdEncoding.EncodeToString([]byte("ci:hunter2")), "hunter2", "***"},
		{password, "sent Y2k6UHc5eFEybVo3dkxr", "sent Y2k6***"},
		{awkward, `+ login 'x7$K<p&"2'\''m \Qz/é'`, "+ login '***'"},
		{awkward, `login x7\$K\<p\&\"2\'m\ \\Qz/\303\251`, "login ***"},
		{awkward, `b'x7$K<p&"2\'m \\Qz/\xc3\xa9'`, "b'***'"},
		{awkward, `"x7$K<p&\"2'm \\Qz\/\u00e9"`, `"***"`},
		{"a😀b$c9", `"a\ud83d\ude00b$c9" 'a\U0001f600b$c9'`, `"***" '***'`},
	} {
		for _, size := range []int{1, 5, window} {
			if got := maskInPieces(NewSecrets([]string{c.value}).Writer, c.text, size); got != c.want {
				t.Errorf("%q in writes of %d:\n got %q\nwant %q", c.text, size, got, c.want)
			}
		}
	}
}

// everydaySecrets are values that have much in common with ordinary output.
func everydaySecrets() []string {
	return []string{
		"postgres://postgres:postgres@localhost:5432/postgres?sslmode=disable",
		"postgres://test:test@127.0.0.1/test", "mysql://root:password@db/app", "amqp://calculator:calculator@mq",
		"postgresql://shop_owner:" + password + "@ep-x7k2q9z4.eu-west-1.example/shop_8f3k2j1x",
		"redis://:billing@cache", "host=localhost port=5432 user=postgres password=test dbname=postgres",
		"https://hooks.example.com/services/" + token, "/home/runner/work/_temp/8f3k2j1xq9/deploy.pem",
		"test-secret-key-for-testing-only", "django-insecure-" + token, "mysecretpassword", "Password123!",
		"0000000000000000" + token, "1234567890abcdef", "integration-test-password", "gh" + "p_" + token, "github" + "_pat_11" + token, "s" + "k-ant-api03-" + token,
		keyBegin + "\n" + token + token + "\n" + keyEnd + "\n",
		"{\n  \"type\": \"service_account\",\n  \"token_uri\": \"https://oauth2.googleapis.com/token\",\n  \"k\": \"" + token + "\"\n}",
	}
}

func TestWhatASecretSharesWithOrdinaryTextIsUntouched(t *testing.T) {
	folder := t.TempDir()
	secrets := NewSecrets(append(everydaySecrets(), folder))
	for _, text := range slices.Concat(ordinaryText, []string{
		`connection to server at "localhost" (127.0.0.1), port 5432 failed: password authentication failed for user "postgres"`,
		"cannot reach postgresql://ep-x7k2q9z4.eu-west-1.example/shop_8f3k2j1x as shop_owner, sslmode=disable",
		"GET https://hooks.example.com/services/ and https://oauth2.googleapis.com/token for a service_account",
		"/home/runner/work/_temp/8f3k2j1xq9/main.go:3: calculator is undefined", folder + "/main.go:3: boom",
		"FAIL integration-tests/a.js in integration-test", "src/billing/tax.py:9: in test_billing (billing.py)", "Checking password... testing... ok",
		"SECRET_KEY starts with django-insecure-; a secret-key is for-testing", "want ghp_..., github_pat_... or sk-ant-api03-...",
		"pc=0x0000000000000000 id 1234567890", keyBegin + " is no certificate\n" + keyEnd,
	}) {
		if got := secrets.Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestRealToolOutputIsUntouchedByEverydaySecrets(t *testing.T) {
	logs, _ := filepath.Glob("../../diagnose/testdata/tools/*.log")
	if len(logs) == 0 {
		t.Fatal("the recorded logs have moved")
	}
	secrets := NewSecrets(append(everydaySecrets(), someSecrets(30)...))
	for _, name := range logs {
		log, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if secrets.Mask(string(log)) != String(string(log)) {
			t.Errorf("%s was changed", name)
		}
	}
}

func TestAConnectionStringIsSecretWhateverItsName(t *testing.T) {
	for value, want := range map[string]bool{
		"host=db password=test": true, "Server=db;Pwd=x9;": true, "app:pw@tcp(db)/app": true, "amqp://u:a/b@mq": true,
		"host=db user=app": false, "app@tcp(db)/app": false, "/a:/b@2/bin": false, "-mod=mod -tags=token": false,
		"https://example.com:8080/@scope": false, "password=${DB_PASSWORD}": false, "ssh://git@example.com:22/r": false,
	} {
		if IsSecret("SETTING", value) != want {
			t.Errorf("IsSecret of %q is not %v", value, want)
		}
	}
}

func randomText(random *rand.Rand, characters string, length int) string {
	choice, text := []rune(characters), make([]rune, length)
	for i := range text {
		text[i] = choice[random.IntN(len(choice))]
	}
	return string(text)
}

// drawSecret is uniformly random, as rapid's own strings are not.
func drawSecret(t *rapid.T, alphabets ...string) string {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	return randomText(random, rapid.SampledFrom(alphabets).Draw(t, "alphabet"), rapid.IntRange(16, 64).Draw(t, "length"))
}

const punctuated = alphabet + "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~é語😀"

func escapeXML(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text))
	return escaped.String()
}

func escapings() []func(string) string {
	unquoted := func(text string) string { return text[1 : len(text)-1] }
	return []func(string) string{
		escapeXML, html.EscapeString, url.QueryEscape, url.PathEscape,
		func(text string) string { return unquoted(strconv.QuoteToASCII(text)) },
		func(text string) string { return strings.ReplaceAll(text, "'", `'\''`) },
		func(text string) string {
			encoded, _ := json.Marshal(text)
			return unquoted(string(encoded))
		},
	}
}

func TestAnyEscapingOfAnySecretIsMasked(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		secret := "k" + drawSecret(t, punctuated) + "Z"
		text := secret
		for _, escape := range rapid.SliceOfN(rapid.SampledFrom(escapings()), 0, 2).Draw(t, "escapings") {
			text = escape(text)
		}
		at := rapid.IntRange(0, len(text)).Draw(t, "colour")
		input := "got (" + text[:at] + "\x1b[31m" + text[at:] + ") here\n"
		got := maskInPieces(NewSecrets([]string{secret}).Writer, input, rapid.IntRange(1, 99).Draw(t, "size"))
		if got := string(appendPlain(nil, []byte(got))); got != "got (***) here\n" {
			t.Fatalf("%q became %q", input, got)
		}
	})
}

func TestAnyLongPieceOfAnyTokenIsMaskedInAnyEncoding(t *testing.T) {
	encodings := []func([]byte) string{
		func(text []byte) string { return string(text) },
		base64.StdEncoding.EncodeToString, base64.URLEncoding.EncodeToString, hex.EncodeToString,
	}
	testkit.Property(t, func(t *rapid.T) {
		secret := drawSecret(t, alphabet, alphabet+"+/", alphabet[:26], alphabet[26:], "0123456789abcdef")
		from := rapid.IntRange(0, len(secret)-16).Draw(t, "from")
		piece := secret[from:rapid.IntRange(from+16, len(secret)).Draw(t, "to")]
		before := strings.Repeat(" ", rapid.IntRange(0, 2).Draw(t, "before"))
		text := rapid.SampledFrom(encodings).Draw(t, "encoding")([]byte(before + piece))
		if got := Mask(text, []string{secret}); len(strings.Trim(got, "=")) > len("0000***0") {
			t.Fatalf("%q of %q became %q", text, secret, got)
		}
	})
}

func TestAWrappedTokenIsMaskedOnEveryLine(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		secret := drawSecret(t, alphabet)
		var text, want strings.Builder
		for piece := range slices.Chunk([]byte(secret), rapid.IntRange(minRun, 40).Draw(t, "width")) {
			fmt.Fprintf(&text, "    | %s\n", piece)
			want.WriteString("    | ***\n")
		}
		if got := Mask(text.String(), []string{secret}); got != want.String() {
			t.Fatalf("%q became %q", &text, got)
		}
	})
}

// outline lists a document's elements and attributes, or says why it is not well-formed.
func outline(document string) (names []string, err error) {
	for decoder := xml.NewDecoder(strings.NewReader(document)); ; {
		item, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return names, nil
		} else if err != nil {
			return nil, err
		}
		if element, ok := item.(xml.StartElement); ok {
			names = append(names, fmt.Sprint(element.Name.Local, len(element.Attr)))
		}
	}
}

func report(text string) string {
	return fmt.Sprintf(`<?xml version="1.0"?><testsuite><!-- it's > --><testcase name="%[1]s" time='1'>`+
		`<failure>%[1]s</failure><system-out><![CDATA[%s]]></system-out></testcase></testsuite>`,
		escapeXML(text), strings.ReplaceAll(text, "]]>", "]]]]><![CDATA[>"))
}

func checkReport(t rapid.TB, secret, text string) string {
	want, err := outline(report(text))
	masked := maskInPieces(NewSecrets([]string{secret}).XMLWriter, report(text), 7)
	if got, gotErr := outline(masked); err == nil && len(got) != len(want) {
		t.Fatalf("%v: %s", gotErr, masked)
	}
	return masked
}

func TestMaskedXMLStaysWellFormed(t *testing.T) {
	for secret, text := range map[string]string{
		token + `</failure>`: token, `name="` + token: token, "t;" + token: "<" + token, token + "]]>": token,
		token + "&x": token + "<", "testcase": token[:5], token: `PASSWORD=swordfish`, password: `token="abc<def`,
	} {
		if masked := checkReport(t, secret, text); strings.Contains(masked, token) || strings.Contains(masked, "swordfish") {
			t.Errorf("it still holds the secret: %s", masked)
		}
	}
	testkit.Property(t, func(t *rapid.T) {
		secret := "k" + drawSecret(t, punctuated, `<>&"'/]ab7`) + "Z"
		masked := checkReport(t, secret, "is "+secret+" now")
		want := 3
		if strings.Contains(secret, "]]>") { // CDATA breaks it into pieces, which may be short
			want = 2
		}
		if strings.Count(masked, "is *** now") < want {
			t.Fatalf("got %s", masked)
		}
	})
}

func FuzzAKnownValueNeverShows(f *testing.F) {
	for _, secret := range append(everydaySecrets(), awkward) {
		f.Add(secret, "got "+url.QueryEscape(secret)+"...\n"+secret[:9], uint8(3))
	}
	f.Fuzz(func(t *testing.T, secret, text string, size uint8) {
		secrets := NewSecrets([]string{secret})
		input := text + " " + secret + " " + text
		whole := secrets.Mask(input)
		if split := maskInPieces(secrets.Writer, input, int(size)+1); split != whole {
			t.Errorf("split %q, whole %q", split, whole)
		}
		if strings.Count(whole, "\n") != strings.Count(input, "\n") {
			t.Errorf("the number of lines changed: %q", whole)
		}
		if utf8.ValidString(input) && !utf8.ValidString(whole) {
			t.Errorf("a character was cut: %q", whole)
		}
		for _, p := range partsOf(secret) {
			if !p.inner && !strings.ContainsAny(p.text, "*\x1b") && strings.Contains(whole, p.text) {
				t.Errorf("%q shows in %q", p.text, whole)
			}
		}
		checkReport(t, secret, text)
	})
}

func BenchmarkWriter(b *testing.B) {
	const plain = "2026-01-02T03:04:05.1234567Z --- PASS: TestParse/nested_lists (0.00s)\n" +
		"   Compiling serde_json v1.0.140 (/home/runner/work/app/app/vendor/serde_json)\n" +
		"[INFO] Downloaded from central: https://example.com/maven2/org/junit/junit-bom-5.9.pom (5.6 kB at 89 kB/s)\n"
	for _, c := range []struct{ name, text string }{
		{"plain", plain},
		{"coloured", strings.ReplaceAll(plain, "s", "\x1b[32ms")},
		{"escaped", `{"Action":"output","Package":"example.com/app","Output":"\t got \"a\" at 50%\n"}` + "\n"},
		{"short", "ok 1\n"},
		{"anchors", "token=sk-eyJ://"},
	} {
		for _, count := range []int{0, 3, 30} {
			b.Run(fmt.Sprintf("%s/%d", c.name, count), func(b *testing.B) {
				block := bytes.Repeat([]byte(c.text), 32<<10/len(c.text))
				w := NewWriter(io.Discard, someSecrets(count))
				b.SetBytes(int64(len(block)))
				for b.Loop() {
					_, _ = w.Write(block)
				}
			})
		}
	}
}

func BenchmarkNewWriter(b *testing.B) {
	for _, count := range []int{0, 3, 30} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			secrets := someSecrets(count)
			for b.Loop() {
				NewWriter(io.Discard, secrets)
			}
		})
	}
}

// someSecrets makes URLs with a password, keys with characters that get escaped, and tokens.
func someSecrets(count int) (secrets []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		secret := randomText(random, alphabet, 40)
		switch i % 3 {
		case 0:
			secret = "https://app:" + secret[:16] + "@example.com/app"
		case 1:
			secret = secret[:20] + "+/" + secret[20:]
		}
		secrets = append(secrets, secret)
	}
	return secrets
}
