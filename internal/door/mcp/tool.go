package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"actiond/internal/core/usertext"
)

// effect is what a tool may do beside answering.
type effect int

const (
	reads      effect = 0
	writes     effect = 1 << iota
	destroys          // what it removes or overwrites cannot simply be put back
	repeatable        // a second equal call changes nothing more
	outside           // it reaches beyond this machine
)

type tool struct {
	*sdk.Tool
	run func(*call, json.RawMessage) (any, error)
}

// define makes a tool whose parameters are the fields of In. Beside its json
// tag, a field has jsonschema for its description, and may have enum, min and max.
func define[In any](name string, does effect, description string, run func(*call, In) (any, error)) tool {
	schema := schemaOf[In]()
	return tool{
		Tool: &sdk.Tool{Name: name, Description: description, InputSchema: schema, Annotations: &sdk.ToolAnnotations{
			ReadOnlyHint: does&writes == 0, IdempotentHint: does&writes == 0 || does&repeatable != 0,
			DestructiveHint: new(does&destroys != 0), OpenWorldHint: new(does&outside != 0),
		}},
		run: func(c *call, arguments json.RawMessage) (any, error) {
			var in In
			if err := decode(arguments, schema, &in); err != nil {
				return nil, fmt.Errorf("%w. %s takes %s", err, name, usage(schema))
			}
			return run(c, in)
		},
	}
}

func schemaOf[In any]() *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err) // a mistake in a tool's type, which any test meets
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{} // some models refuse an object without
	}
	bound := func(tag string) *float64 {
		if n, err := strconv.ParseFloat(tag, 64); err == nil {
			return &n
		}
		return nil
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		if field.Anonymous {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[name]
		if types := property.Types; len(types) > 0 { // Gemini refuses ["null", T]
			property.Type, property.Types = types[len(types)-1], nil
		}
		property.Minimum, property.Maximum = bound(field.Tag.Get("min")), bound(field.Tag.Get("max"))
		for value := range strings.FieldsSeq(field.Tag.Get("enum")) {
			property.Enum = append(property.Enum, value)
		}
	}
	return schema
}

// decode checks the arguments one by one, so that an error names the wrong one.
func decode(arguments json.RawMessage, schema *jsonschema.Schema, into any) error {
	var given map[string]any
	if len(arguments) > 0 && json.Unmarshal(arguments, &given) != nil {
		return fmt.Errorf("the arguments must be an object")
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		property := schema.Properties[name]
		if property == nil {
			if meant := usertext.Nearest(name, schema.PropertyOrder); meant != "" {
				return fmt.Errorf("unknown argument %.60q, perhaps for %q", name, meant)
			}
			return fmt.Errorf("unknown argument %.60q", name)
		}
		if value := given[name]; value == nil || value == "" && !slices.Contains(schema.Required, name) {
			delete(given, name) // how models leave an argument out
			continue
		}
		resolved, err := property.Resolve(nil)
		if err != nil {
			return err
		}
		if resolved.Validate(given[name]) != nil {
			value, _ := json.Marshal(given[name]) // it came from JSON
			return fmt.Errorf("%s must be %s, not %.60s", name, kindOf(property), value)
		}
	}
	for _, name := range schema.Required {
		if given[name] == nil {
			return fmt.Errorf("%s is missing", name)
		}
	}
	checked, err := json.Marshal(given)
	if err != nil {
		return err
	}
	return json.Unmarshal(checked, into)
}

func kindOf(property *jsonschema.Schema) string {
	kind := map[string]string{"string": "a string", "integer": "a whole number", "number": "a number", "boolean": "true or false", "array": "a list of strings"}[property.Type]
	if property.Enum != nil {
		return fmt.Sprintf("one of %v", property.Enum)
	}
	if property.Minimum != nil {
		kind += fmt.Sprintf(" from %v", *property.Minimum)
	}
	if property.Maximum != nil {
		kind += fmt.Sprintf(" to %v", *property.Maximum)
	}
	return kind
}

func usage(schema *jsonschema.Schema) string {
	if len(schema.Properties) == 0 {
		return "no arguments"
	}
	names := slices.Clone(schema.PropertyOrder)
	for i, name := range names {
		if slices.Contains(schema.Required, name) {
			names[i] += " (required)"
		}
	}
	return strings.Join(names, ", ")
}

// handler ends a call with the connection too: a rollback must find its caller waiting.
func (s *Server) handler(connection context.Context, t tool, wait time.Duration) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(connection, cancel)()
		c := &call{Server: s, ctx: ctx, meta: request.Params.Meta, started: time.Now(), wait: wait}
		defer c.announceProgress(request)()
		value, err := t.run(c, request.Params.Arguments)
		if err != nil {
			return failure(err), nil
		}
		return success(value), nil
	}
}
