package route

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"actiond/internal/core/fault"
)

// MaxBody is above any environment that a kernel lets a process have.
const MaxBody = 4 << 20

// Request is a route's input as it travels.
type Request struct {
	Method, Path string
	Query        url.Values
	Body         any
	Expected     any // a value of the reply's type
}

// parameter is a part of the input that travels outside the body.
type parameter struct {
	reflect.StructField // without an index if it is the whole input
	place, key          string
}

func parametersOf(pattern string, input reflect.Type) (parameters []parameter) {
	if input == reflect.TypeFor[None]() {
		return nil
	}
	if input.Kind() != reflect.Struct {
		key := pattern[strings.Index(pattern, "{")+1 : strings.Index(pattern, "}")]
		return []parameter{{reflect.StructField{Type: input}, "path", key}}
	}
	for _, field := range reflect.VisibleFields(input) {
		for _, place := range []string{"path", "query", "header"} {
			if key, ok := field.Tag.Lookup(place); ok {
				parameters = append(parameters, parameter{field, place, key})
			}
		}
	}
	return parameters
}

func hasBody(input reflect.Type) bool {
	return input.Kind() == reflect.Struct && len(slices.DeleteFunc(reflect.VisibleFields(input), isOutsideBody)) > 0
}

func isOutsideBody(field reflect.StructField) bool {
	return strings.Trim(field.Tag.Get("json"), "-") == ""
}

func (p parameter) in(input reflect.Value) reflect.Value {
	if p.Index == nil {
		return input
	}
	return input.FieldByIndex(p.Index)
}

// Request writes the input. It leaves out a query parameter that has its zero value.
func (r Route[In, Out]) Request(in In) Request {
	request := Request{Query: url.Values{}, Expected: *new(Out)}
	request.Method, request.Path, _ = strings.Cut(r.Pattern, " ")
	input := reflect.ValueOf(in)
	for _, p := range parametersOf(r.Pattern, input.Type()) {
		value := p.in(input)
		switch {
		case p.place == "path":
			request.Path = strings.Replace(request.Path, "{"+p.key+"}", segment(fmt.Sprint(value)), 1)
		case p.place == "query" && !value.IsZero():
			request.Query.Set(p.key, fmt.Sprint(reflect.Indirect(value)))
		}
	}
	if hasBody(input.Type()) {
		request.Body = in
	}
	return request
}

// segment makes an id safe as one part of a path.
func segment(id string) string {
	if id == "" || id == "." || id == ".." {
		return "-"
	}
	return strings.ReplaceAll(id, "/", "-")
}

// Read returns a request's input. The body may be empty, lack keys or have unknown ones, and be of any Content-Type.
func (r Route[In, Out]) Read(w http.ResponseWriter, request *http.Request) (in In, err error) {
	input := reflect.ValueOf(&in).Elem()
	if hasBody(input.Type()) {
		if err := readBody(http.MaxBytesReader(w, request.Body, MaxBody), &in); err != nil {
			return in, err
		}
	}
	sources := map[string]func(string) string{
		"path": request.PathValue, "query": request.URL.Query().Get, "header": request.Header.Get,
	}
	for _, p := range parametersOf(r.Pattern, input.Type()) {
		text, field := sources[p.place](p.key), p.in(input)
		if text != "" && field.IsZero() { // what the body says stands
			err = errors.Join(err, p.set(field, text))
		}
	}
	return in, err
}

func readBody(body io.Reader, into any) error {
	content, err := io.ReadAll(body)
	if err != nil {
		return fmt.Errorf("reading the body, which may take %d MiB: %w", MaxBody>>20, err)
	}
	if len(content) == 0 {
		return nil
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fault.New(fault.Usage, "the body is not the JSON that this route takes: %v", err)
	}
	return nil
}

func (p parameter) set(field reflect.Value, text string) error {
	switch field.Kind() {
	case reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return p.set(field.Elem(), text)
	case reflect.String:
		field.SetString(text)
	case reflect.Bool:
		on, _ := strconv.ParseBool(text) // anything else is off
		field.SetBool(on)
	default:
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < 0 && p.place != "path" { // an id below 0 is only unknown
			return fault.New(fault.Usage, "%s must be a whole number from 0, not %.40q", p.key, text)
		}
		field.SetInt(n)
	}
	return nil
}
