package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
)

// refuseSlips refuses a misspelt key, which would leave its default in force unnoticed.
// Other unknown keys are the user's own, such as a comment.
func refuseSlips(path string, content []byte) error {
	var document map[string]any
	if err := usertext.UnmarshalJSON(path, content, &document); err != nil {
		return err
	}
	if written, meant := findSlip(document, reflect.TypeFor[Config]()); written != "" {
		return fault.New(fault.Usage, "%s: unknown key %q; did you mean %q?", path, written, meant)
	}
	return nil
}

func findSlip(object map[string]any, settings reflect.Type) (written, meant string) {
	const maxSlip = 2 // two swapped letters
	types := map[string]reflect.Type{}
	for field := range settings.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		types[name] = field.Type
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		bare := strings.NewReplacer("_", "", "-", "", " ", "").Replace(key)
		name := usertext.Nearest(bare, slices.Sorted(maps.Keys(types)))
		switch inner, isObject := object[key].(map[string]any); {
		case name == "" || !unicode.IsLetter([]rune(key + ".")[0]): // as in "_comment" and "//"
		case !strings.EqualFold(key, name):
			if levenshtein.ComputeDistance(strings.ToLower(bare), strings.ToLower(name)) <= maxSlip {
				return key, name
			}
		case isObject && types[name].Kind() == reflect.Struct:
			if written, meant = findSlip(inner, types[name]); written != "" {
				return key + "." + written, name + "." + meant
			}
		}
	}
	return "", ""
}
