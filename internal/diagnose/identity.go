package diagnose

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"actiond/internal/match"
)

// volatile is what differs between two sightings of one failure, and what stands
// in for it. A pattern is tried only on a message that has one of its marks, in which 0 is any digit.
var volatile = []struct {
	marks         []string
	pattern, with string
}{
	{[]string{"/tmp/", "/folders/", "/shm/"}, `(?:/private)?/(?:tmp|var/folders|var/tmp|dev/shm)/[^\s:'"),]*`, "<tmp>"},
	{[]string{"temp", "Temp"}, `\S*[/\\]_?[Tt]emp[/\\][^\s:'"),]*`, "<tmp>"},
	{[]string{"/"}, `(^|[\s'"(=])(?:[A-Z]:)?/(?:home|Users|root|builds|__w|github|opt|var|private|workspaces?|mnt)/(?:[^\s/:'"]+/)*`, "$1"},
	{[]string{"0000-00-00", "0000/00/00"}, `\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d(?::\d\d)?[.,\d]*(?:Z| ?[+-]\d\d:?\d\d)?)?`, "#"},
	{[]string{"0:00:00"}, `\b\d\d?:\d\d:\d\d[.,\d]*`, "#"},
	{[]string{"-0"}, `\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`, "#"},
	{[]string{".0.0", ".00.0", ".000.0"}, `\b\d+\.\d+\.\d+\.\d+\b(?::\d+)?`, "#"},
	{[]string{"host:0", "]:0"}, `(?:localhost|\[[0-9a-f:]*:[0-9a-f:]*\]):\d+`, "#"},
	{[]string{"0"}, `\b(?:0x[0-9a-fA-F]{5,}|[0-9a-f]{12,}\b)|@[0-9a-f]{5,8}\b`, "#"},
	{[]string{"0s", "0 s", "0m", "0 m", "0n", "0u", "0µ", "0 n", "0 µ"}, `\b(?:\d+h)?(?:\d+m ?)?\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|seconds?|min|minutes?)\b`, "#"},
	{[]string{":0", "(0", ":[0"}, `(\.[A-Za-z]\w*)(?:(?::\d+)+|\(\d+(?:,\d+)*\)|:\[\d+,\d+\])`, "$1"},
	{[]string{" 0", "=0", ":0"}, `\b((?i:line|column|pid|goroutine|process|port))[ =:]+\d+`, "$1"},
	{[]string{"sh: 0", "==0", "0 Killed", "0 Segm", "0 Abort"}, `(sh): \d+:|==\d+==|\d+ (Killed|Segm|Abort)`, "$1$2"},
}

// normalize removes from a message what varies from run to run. Other numbers
// stay: HTTP 401 is not HTTP 503.
func normalize(message string) string {
	form := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return '0'
		}
		return r
	}, message)
	for _, v := range volatile {
		if slices.ContainsFunc(v.marks, func(mark string) bool { return strings.Contains(form, mark) }) {
			message = match.Lazy(v.pattern).Replace(message, v.with)
		}
	}
	return squeeze(message)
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
	parts := []string{f.fields["package"], f.fields["test"], file, normalize(f.fields["msg"]), fmt.Sprint(f.exitCode)}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))[:12]
}
