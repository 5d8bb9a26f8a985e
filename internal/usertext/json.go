package usertext

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode"

	"actiond/internal/fault"
)

// UnmarshalJSON reads a JSON file into value. Its errors name the file and line.
func UnmarshalJSON(name string, content []byte, value any) error {
	content, err := Decode(content)
	if err == nil {
		err = json.Unmarshal(content, value)
	}
	line := func(offset int64) int {
		return 1 + bytes.Count(content[:min(offset, int64(len(content)))], []byte("\n"))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fault.New(fault.Usage, "%s:%d: %v; JSON allows no comments, single quotes or trailing commas", name, line(syntax.Offset), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if embedded, key, ok := strings.Cut(mismatch.Field, "."); ok && embedded != "" && unicode.IsUpper(rune(embedded[0])) {
			mismatch.Field = key // the path starts with the Go name of an embedded struct
		}
		return fault.New(fault.Usage, "%s:%d: %q should be of type %s, not %s", name, line(mismatch.Offset), mismatch.Field, mismatch.Type.Kind(), mismatch.Value)
	}
	if err != nil {
		return fault.New(fault.Usage, "%s: %v", name, err)
	}
	return nil
}
