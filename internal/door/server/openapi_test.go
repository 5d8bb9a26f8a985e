package server

import (
	flags "flag"
	"fmt"
	"maps"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v3"

	"actiond/internal/core/finding"
	"actiond/internal/door/api"
	"actiond/internal/heal"
	"actiond/internal/heal/watch"
	"actiond/internal/run/engine"
)

const schemasMark = "  # Written from the Go types by: go test ./internal/door/server -update\n  schemas:\n"

var update = flags.Bool("update", false, "rewrite the schemas in openapi.yaml")

// otherTypes are the bodies of requests, and of the replies that no reply() names.
func otherTypes() []any {
	return []any{engine.Request{}, api.Caller{}, api.PushRequest{}, finding.Sighted{}, api.Service{}, heal.Setting{}, api.Frame{}, api.LogFrame{}, api.JobBrief{}, watch.Request{}, watch.Wait{}, api.PluginEntry{}, api.Toggle{}}
}

type schema = map[string]any

// schemas holds the named types, as encoding/json writes them.
type schemas map[string]schema

func (all schemas) of(t reflect.Type) schema {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return schema{"type": "string", "format": "date-time"}
	case kind == reflect.Pointer:
		return all.of(t.Elem())
	case kind == reflect.Interface || kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return schema{}
	case kind == reflect.Slice || kind == reflect.Array:
		return schema{"type": "array", "items": all.of(t.Elem())}
	case kind == reflect.Map:
		return schema{"type": "object", "additionalProperties": all.of(t.Elem())}
	case kind == reflect.Struct && t.Name() == "":
		return all.object(t)
	case kind == reflect.Struct:
		name := t.Name()
		if from := path.Base(t.PkgPath()); from != "api" {
			name = from + "." + name
		}
		if all[name] == nil {
			all[name] = schema{} // a type may hold itself
			all[name] = all.object(t)
		}
		return schema{"$ref": "#/components/schemas/" + name}
	case kind == reflect.String:
		return schema{"type": "string"}
	case kind == reflect.Bool:
		return schema{"type": "boolean"}
	case kind == reflect.Float64:
		return schema{"type": "number"}
	}
	return schema{"type": "integer"}
}

func (all schemas) object(t reflect.Type) schema {
	properties, required := schema{}, []string{}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !field.IsExported() || name == "-" || field.Anonymous && name == "" {
			continue
		}
		if name == "" {
			name = field.Name
		}
		property := all.of(field.Type)
		if !strings.Contains(options, "omit") {
			required = append(required, name)
			if field.Type.Kind() == reflect.Pointer {
				property = schema{"nullable": true, "allOf": []schema{property}}
			}
		}
		properties[name] = property
	}
	object := schema{"type": "object", "properties": properties}
	if len(required) > 0 {
		object["required"] = required
	}
	return object
}

func flow(t *testing.T, value any) string {
	var node yaml.Node
	err := node.Encode(value)
	node.Style = yaml.FlowStyle
	text, marshalErr := yaml.Marshal(&node)
	if err != nil || marshalErr != nil {
		t.Fatal(err, marshalErr)
	}
	return strings.TrimSpace(string(text))
}

func TestDescriptionHasTheSchemasOfTheGoTypes(t *testing.T) {
	all := schemas{}
	for _, value := range otherTypes() {
		all.of(reflect.TypeOf(value))
	}
	for _, route := range new(server).routes() {
		if route, ok := route.(jsonHandler); ok {
			all.of(route.result)
		}
	}
	var want strings.Builder
	written, _, _ := strings.Cut(description, schemasMark)
	want.WriteString(written + schemasMark)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		fmt.Fprintf(&want, "    %s:\n      type: object\n", name)
		if required := all[name]["required"]; required != nil {
			fmt.Fprintf(&want, "      required: %s\n", flow(t, required))
		}
		want.WriteString("      properties:\n")
		properties := all[name]["properties"].(schema)
		for _, property := range slices.Sorted(maps.Keys(properties)) {
			fmt.Fprintf(&want, "        %s: %s\n", flow(t, property), flow(t, properties[property]))
		}
	}
	if *update {
		if err := os.WriteFile("openapi.yaml", []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if description != want.String() {
		t.Error("a type of the API has changed; run `go test ./internal/door/server -update` and commit openapi.yaml")
	}
}

func TestDescriptionAndHandlersHaveTheSameRoutes(t *testing.T) {
	if *update {
		t.Skip("the embedded description is the old one")
	}
	document, err := openapi3.NewLoader().LoadFromData([]byte(description))
	if err == nil {
		err = document.Validate(t.Context())
	}
	if err != nil {
		t.Fatalf("openapi.yaml: %v\nFor a missing schema, add its type to otherTypes and run `go test ./internal/door/server -update`.", err)
	}
	operations := map[string]*openapi3.Operation{}
	for address, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			operations[method+" "+address] = operation
		}
	}
	for pattern, handler := range new(server).routes() {
		route := strings.ReplaceAll(pattern, "...}", "}")
		operation, result := operations[route], ""
		delete(operations, route)
		if handler, ok := handler.(jsonHandler); ok {
			result = flow(t, schemas{}.of(handler.result))
		}
		switch {
		case operation == nil:
			t.Errorf("openapi.yaml lacks %s. Add this under paths, then run `go test ./internal/door/server -update`:\n%s", route, sketch(route, result))
		case result != "" && result != describedResult(t, operation):
			t.Errorf("%s answers with %s, but openapi.yaml says %s", route, result, describedResult(t, operation))
		case slices.Contains(openRoutes(), pattern) != (operation.Security != nil):
			t.Errorf("%s must have `security` in openapi.yaml if, and only if, it is among openRoutes", route)
		}
	}
	for route := range operations {
		t.Errorf("openapi.yaml describes %s, which routes() lacks", route)
	}
}

func describedResult(t *testing.T, operation *openapi3.Operation) string {
	if response := operation.Responses.Status(200); response != nil {
		if media := response.Value.Content.Get("application/json"); media != nil {
			return flow(t, media.Schema)
		}
	}
	return "nothing"
}

func sketch(route, result string) string {
	method, address, _ := strings.Cut(route, " ")
	text := "  " + address + ":\n"
	var parameters []string
	for part := range strings.SplitSeq(address, "/") {
		if strings.HasPrefix(part, "{") {
			parameters = append(parameters, "{name: "+strings.Trim(part, "{}")+", in: path, required: true, schema: {type: string}}")
		}
	}
	if len(parameters) > 0 {
		text += "    parameters: [" + strings.Join(parameters, ", ") + "]\n"
	}
	if result != "" {
		result = ", content: {application/json: {schema: " + result + "}}"
	}
	return text + fmt.Sprintf("    %s:\n      summary: WHAT IT DOES\n      responses:\n        '200': {description: WHAT IT RETURNS%s}\n"+
		"        default: {$ref: '#/components/responses/Error'}\n", strings.ToLower(method), result)
}
