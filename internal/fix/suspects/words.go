package suspects

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"actiond/internal/fix/guard"
	"actiond/internal/sys/git"
)

const (
	maxFailures = 10
	// maxQuestion bounds the lines that are taken from one test, or from what a branch has added to one file.
	maxQuestion = 60
)

var (
	name       = pattern(`[A-Za-z_]\w{2,}`)
	namePart   = pattern(`[A-Z]?[a-z]{3,}|[A-Z]{2,}`)
	definition = pattern(`\b(?:func(?: \([^)]*\))?|def|class|function|fn|type|struct|interface|const|var|let) +(\w{3,})`)
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// questionOf returns the text that describes the failure: its messages, and the failing tests' own lines.
// Where the branch has added to the tests, that says best what they are about.
func (c Clues) questionOf(ctx context.Context, changed []string) string {
	var question, bodies strings.Builder
	for _, job := range c.Failure.Jobs {
		for _, s := range job.Signatures[:min(len(job.Signatures), maxFailures)] {
			question.WriteString(s.Test + "\n" + s.Text + "\n" + s.Evidence + "\n")
			if guard.IsTest(s.File) {
				lines := linesOf(ctx, c.Tree, s.File)
				end := min(s.Line+1, len(lines))
				bodies.WriteString(strings.Join(lines[max(0, end-maxQuestion/4):end], "\n") + "\n")
			}
		}
	}
	tests := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !guard.IsTest(name) })
	for _, test := range tests[:min(len(tests), maxFailures)] {
		known := map[string]bool{}
		for _, line := range linesOf(ctx, c.Base, test) {
			known[line] = true
		}
		added := slices.DeleteFunc(linesOf(ctx, c.Tree, test), func(line string) bool { return known[line] })
		question.WriteString(strings.Join(added[:min(len(added), maxQuestion)], "\n") + "\n")
	}
	return question.String() + bodies.String()
}

func linesOf(ctx context.Context, tree *git.Tree, file string) []string {
	content, _ := tree.Read(ctx, file, maxFileSize) // what cannot be read gives no clue
	return strings.Split(string(content), "\n")
}

// wordsOf counts the names in a text, and the words that they are made of.
func wordsOf(text string) (counts map[string]float64, total float64) {
	names := map[string]float64{}
	for _, found := range name().FindAllString(text, -1) {
		names[found]++
		total++
	}
	counts = map[string]float64{}
	for found, count := range names {
		counts[found] += count
		for _, part := range namePart().FindAllString(found, -1) {
			if part = strings.ToLower(part); part != found {
				counts[part] += count
			}
		}
	}
	return counts, total
}

// likeness scores each source by the question's words that it uses (Okapi BM25), and by those that it defines.
func likeness(ctx context.Context, tree *git.Tree, sources []string, question string) map[string]float64 {
	const saturation, lengthWeight = 1.2, 0.5
	type document struct {
		uses    map[string]float64
		defines map[string]bool
		length  float64
	}
	asked, _ := wordsOf(question)
	documents, users, definers, meanLength := make([]document, len(sources)), map[string]float64{}, map[string]float64{}, 0.0
	for i, source := range sources {
		content, _ := tree.Read(ctx, source, maxFileSize) // what cannot be read gives no clue
		counts, length := wordsOf(source + "\n" + string(content))
		documents[i], meanLength = document{map[string]float64{}, map[string]bool{}, length}, meanLength+length/float64(len(sources))
		for word := range asked {
			if counts[word] > 0 {
				documents[i].uses[word] = counts[word]
				users[word]++
			}
		}
		for _, found := range definition().FindAllStringSubmatch(string(content), -1) {
			if asked[found[1]] > 0 && !documents[i].defines[found[1]] {
				documents[i].defines[found[1]] = true
				definers[found[1]]++
			}
		}
	}
	rarity := func(word string) float64 {
		return math.Log(1 + (float64(len(sources))-users[word]+0.5)/(users[word]+0.5))
	}
	used, defined := make([]float64, len(sources)+1), make([]float64, len(sources)+1)
	for i, d := range documents {
		for word, count := range d.uses {
			damping := saturation * (1 - lengthWeight + lengthWeight*d.length/meanLength)
			used[i] += rarity(word) * math.Log1p(asked[word]) * count / (count + damping)
		}
		for word := range d.defines {
			defined[i] += rarity(word) * math.Log1p(asked[word]) / definers[word]
		}
	}
	scores, mostUsed, mostDefined := map[string]float64{}, max(slices.Max(used), 1e-9), max(slices.Max(defined), 1e-9)
	for i, source := range sources {
		scores[source] = used[i]/mostUsed + definesName*defined[i]/mostDefined
	}
	return scores
}
