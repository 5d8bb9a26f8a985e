package redact

import (
	"slices"
	"strings"
)

// followers holds, for each letter from a to z, the letters that often follow it in English and in code.
var followers = [26]string{
	"bcdfgiklmnprstuvy", "aeilorsuy", "acehiklmorstu", "abdeijlorsu", "acdefgilmnpqrstvwxy", "aefiloru", "aehinorsu",
	"aeiotu", "abcdefglmnoprstvxz", "aeos", "eis", "adeilostuy", "abeimopsuy", "acdefgiklnostuv", "abcdfgijklmnoprstuvwy",
	"aehiloprstu", "lu", "acdefgiklmnoprstuvy", "acehiklmopqstuwy", "acdefhiloprstuy", "abcefgilmnprst", "aei",
	"aehinor", "aeipt", "ops", "e",
}

const (
	// A word this long is not there by chance, even among random characters.
	longWord = 8
	// A number up to this length is a year, a version or a port.
	shortNumber = 4
	// So many characters in a row that repeat or count up are a filler, as in 000000 or 123456.
	shortestFiller = 5
)

// randomBytes marks the bytes of a secret that ordinary output would not hold:
// all but its words, small numbers, fillers, separators and a provider's prefix.
func randomBytes(secret string) []bool {
	text, random := []byte(secret), make([]bool, len(secret))
	for at := 0; at < len(text); {
		end := skip(text, at, isAlnum)
		if end == at {
			random[at] = !strings.ContainsRune(" \t-_./:,=\"{}", rune(text[at]))
			end++
		} else {
			markStretch(text[at:end], random[at:end])
		}
		at = end
	}
	for start, end := 0, 1; start < len(text); start, end = end, end+1 {
		for end < len(text) && text[end]-text[end-1] <= 1 {
			end++
		}
		if end-start >= shortestFiller {
			clear(random[start:end])
		}
	}
	for _, shape := range tokenShapes() {
		for _, prefix := range shape.prefixes {
			if strings.HasPrefix(secret, prefix) {
				clear(random[:len(prefix)])
			}
		}
	}
	return random
}

// markStretch reads letters and digits as a name such as myPassword123, if they can be one.
func markStretch(stretch []byte, random []bool) {
	isName := true
	for at := 0; at < len(stretch); {
		end := endOfWord(stretch, at)
		word := stretch[at:end]
		ordinary := isWord(word) || isDigit(word[0]) && end == len(stretch) && len(word) <= shortNumber
		for i := at; i < end; i++ {
			random[i] = !ordinary || len(word) < longWord
		}
		isName, at = isName && ordinary, end
	}
	if isName {
		clear(random)
	}
}

func endOfWord(text []byte, at int) int {
	switch {
	case isDigit(text[at]):
		return skip(text, at, isDigit)
	case isUpper(text[at]) && isUpper(byteAt(text, at+1)):
		return skip(text, at, isUpper)
	}
	return skip(text, at+1, isLower)
}

// isWord allows a longer word an odd pair of letters, as in a name or where two words are joined.
func isWord(word []byte) bool {
	if len(word) < 2 || slices.ContainsFunc(word, isDigit) {
		return false
	}
	const lowerCase = 0x20
	odd := 0
	for i := 1; i < len(word); i++ {
		if strings.IndexByte(followers[word[i-1]|lowerCase-'a'], word[i]|lowerCase) < 0 {
			odd++
		}
	}
	return odd <= (len(word)+2)/7
}
