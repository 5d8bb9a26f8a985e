package console

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"actiond/internal/core/logline"
	"actiond/internal/core/phrase"
	"actiond/internal/history"
)

// reveal replaces what could hide or reorder text. Every page passes through it whole.
func reveal(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r) {
		return utf8.RuneError
	}
	return r
}

// headline is the start of some program's message, without its colours.
func headline(text string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(logline.Clean(text)), "\n")
	return logline.Shorten(first, 240)
}

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age.Abs() < time.Minute:
		return "just now"
	case age < 0:
		return "in " + roughly(-age)
	default:
		return roughly(age) + " ago"
	}
}

func roughly(d time.Duration) string {
	switch {
	case d < time.Hour:
		return fmt.Sprintf("%d min", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", int(d.Hours()))
	}
	return fmt.Sprintf("%d days", int(d.Hours()/24))
}

func jobDuration(job history.Entry) string {
	if job.StartedAt.IsZero() {
		return ""
	}
	return phrase.Duration(job.Duration())
}

// number groups the digits of a count.
func number[N int | int64](n N) string {
	if n < 1000 {
		return strconv.FormatInt(int64(n), 10)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func refName(ref string) string {
	if tag, ok := strings.CutPrefix(ref, "refs/tags/"); ok {
		return "tag " + tag
	}
	return cmp.Or(strings.TrimPrefix(ref, "refs/heads/"), "no branch")
}

// link builds an address from a path and the pairs of its query that have a value.
func link(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

func isRecordID(place string) bool { return uuid.Validate(place) == nil }

// addressOf is empty for a place that no page shows.
func addressOf(ctx context.Context, place string) string {
	switch {
	case isRecordID(place) && viewerOf(ctx).has(place):
		return link("/jobs/" + place)
	case strings.HasPrefix(place, "https://"), strings.HasPrefix(place, "http://"):
		return place
	}
	return ""
}

// branchOf names a run's repository and ref.
func branchOf(ctx context.Context, run history.Report) string {
	return repoOf(ctx, run.Stored).Label + " / " + refName(run.Ref)
}
