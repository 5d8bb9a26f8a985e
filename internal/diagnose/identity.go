package diagnose

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"actiond/internal/logs/match"
)

// volatile is what differs between two sightings of one failure, and what stands in for it.
// A pattern with few literals has marks, and is tried only on a message whose digits look like one.
var volatile = []struct {
	pattern, with string
	marks         []string
}{
	{`(?:/private)?/(?:tmp|var/folders|var/tmp|dev/shm)/[^\s:'"),]*`, "<tmp>", nil},
	{`\S*[/\\]_?(?:Temp|temp)[/\\][^\s:'"),]*`, "<tmp>", nil},
	{`(^|[\s'"(=])(?:[A-Z]:)?(?:/home|/Users|/root|/builds|/__w|/github|/opt|/var|/private|/workspaces?|/mnt)/(?:[^\s/:'"]+/)*`, "$1", nil},
	{`\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d(?::\d\d)?[.,\d]*(?:Z| ?[+-]\d\d:?\d\d)?)?`, "#", []string{"0000-00-00", "0000/00/00"}},
	{`\b\d\d?:\d\d:\d\d[.,\d]*`, "#", []string{"0:00:00"}},
	{`\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`, "#", []string{"0000-0000-0000"}},
	{`\b\d+\.\d+\.\d+\.\d+\b(?::\d+)?`, "#", []string{".0.0", ".00.0", ".000.0"}},
	{`(?:localhost|\[[0-9a-f:]*:[0-9a-f:]*\]):\d+`, "#", []string{"host:0", "]:0"}},
	{`\b(?:0x[0-9a-fA-F]{5,}|[0-9a-f]{12,}\b)|@[0-9a-f]{5,8}\b`, "#", []string{"0x0", "000000000000", "@00000"}},
	{`\b(?:\d+h)?(?:\d+m ?)?\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|seconds?|min|minutes?)\b`, "#", []string{"0s", "0 s", "0m", "0 m", "0n", "0u", "0µ", "0 n", "0 µ"}},
	{`(\.[A-Za-z]\w*)(?:(?::\d+)+|\(\d+(?:,\d+)*\)|:\[\d+,\d+\])`, "$1", []string{":0", "(0", ":[0"}},
	{`\b((?i:line|column|pid|goroutine|process|port))[ =:]+\d+`, "$1", []string{" 0", "=0", ":0"}},
	{`(sh): \d+:|==\d+==|\d+ (Killed|Segm|Abort)`, "$1$2", []string{"sh: 0", "==0", "0 Killed", "0 Segm", "0 Abort"}},
}

// normalize removes from a message what varies from run to run. Other numbers
// stay: HTTP 401 is not HTTP 503.
func normalize(message string) string {
	form := zeroed(message)
	for _, v := range volatile {
		if v.marks == nil || slices.ContainsFunc(v.marks, func(mark string) bool { return strings.Contains(form, mark) }) {
			message = match.Lazy(v.pattern).Replace(message, v.with)
		}
	}
	return squeeze(message)
}

// withoutValues removes the numbers that a test has computed, but not what may be a status of HTTP.
func withoutValues(message string) string {
	isHTTP := match.Groups(`(?i)http|status|code|response`, message) != nil
	return match.Lazy(`-?\d+(?:\.\d+)?`).Regexp().ReplaceAllStringFunc(message, func(number string) string {
		if isHTTP && len(number) == 3 && number >= "400" && number < "600" {
			return number
		}
		return "#"
	})
}

// zeroed turns each digit into 0, and so each run of four or more hexadecimal ones.
func zeroed(message string) string {
	form, run := []byte(message), 0
	for i, c := range form {
		if run++; c-'0' > 9 && c|0x20-'a' > 5 {
			run = 0
		} else if run >= 4 {
			copy(form[i-3:], "0000")
		} else if c <= '9' {
			form[i] = '0'
		}
	}
	return string(form)
}

// identity hashes what stays the same wherever a failure recurs.
func (f *failure) identity() string {
	file := ""
	if len(f.files) > 0 {
		// The same failure names a test's file with more or less of its path, depending on who ran it.
		if file = f.files[0]; f.fields["test"] != "" || isAbsolute(file) {
			file = path.Base(file)
		}
	}
	message := normalize(f.fields["msg"])
	if f.fields["test"] != "" {
		message = withoutValues(message)
	}
	parts := []string{f.fields["package"], f.fields["test"], file, message, fmt.Sprint(f.exitCode)}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))[:12]
}
