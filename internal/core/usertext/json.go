package usertext

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode"

	"actiond/internal/core/fault"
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
		if advice := Lookalike(string(content[max(0, syntax.Offset-1):min(syntax.Offset+2, int64(len(content)))])); advice != "" {
			return fault.New(fault.Usage, "%s:%d: this is not JSON; %s", name, line(syntax.Offset), advice)
		}
		return fault.New(fault.Usage, "%s:%d: %v; JSON allows no comments, single quotes or trailing commas", name, line(syntax.Offset), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if embedded, key, ok := strings.Cut(mismatch.Field, "."); ok && embedded != "" && unicode.IsUpper(rune(embedded[0])) {
			mismatch.Field = key // the path starts with the Go name of an embedded struct
		}
		return fault.New(fault.Usage, "%s:%d: %s", name, line(mismatch.Offset), Mismatch(mismatch))
	}
	if err != nil {
		return fault.New(fault.Usage, "%s: %v", name, err)
	}
	return nil
}

// Mismatch words a value of the wrong type in JSON's terms, not Go's.
func Mismatch(err *json.UnmarshalTypeError) string {
	subject, want := strconv.Quote(err.Field), "a whole number without quotes"
	if err.Field == "" {
		subject = "the file"
	}
	switch err.Type.Kind() {
	case reflect.String:
		want = "text in quotes"
	case reflect.Bool:
		want = "true or false without quotes"
	case reflect.Float64:
		want = "a number without quotes"
	case reflect.Slice:
		want = "a list in [ ]"
	case reflect.Map, reflect.Struct:
		want = "an object in { }"
	}
	return fmt.Sprintf("%s should be %s (found: %s)", subject, want, err.Value)
}
