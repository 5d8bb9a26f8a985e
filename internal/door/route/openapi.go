package route

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"
)

const preamble = `openapi: 3.1.0
info:
    title: actiond
    version: '1'
    description: >-
        The API of the actiond daemon, on its Unix socket and on the service's TCP port. A check is called a plugin,
        and a job an action, as in ActionD. The id of a run or a job may be cut to its first four characters or more.
servers: [{url: 'http://localhost:3000'}]
security: [{bearer: []}, {header: []}, {query: []}]
`

const errorMeanings = "The reason. 400 a wrong request, 401 no token, 403 a foreign host or origin, " +
	"404 an unknown id, 409 the wrong moment, 413 a body over 4 MiB, 503 stopping."

// Operation is a route of any types.
type Operation struct {
	Spec
	in, out reflect.Type
}

// Operation returns the route as Describe takes it.
func (r Route[In, Out]) Operation() Operation {
	return Operation{Spec(r), reflect.TypeFor[In](), reflect.TypeFor[Out]()}
}

type object = map[string]any

// Describe returns the OpenAPI document, as YAML.
func Describe(operations []Operation) ([]byte, error) {
	paths, known := map[string]object{}, schemas{}
	for _, o := range operations {
		method, address, _ := strings.Cut(strings.ReplaceAll(o.Pattern, "...}", "}"), " ")
		if paths[address] == nil {
			paths[address] = object{}
		}
		paths[address][strings.ToLower(method)] = o.describe(known)
	}
	plain := object{"text/plain": object{"schema": object{"type": "string"}}}
	failure := object{"description": errorMeanings, "content": plain}
	text, err := json.Marshal(object{"paths": paths, "components": object{
		"schemas": known, "responses": object{"Error": failure}, "securitySchemes": object{
			"bearer": object{"type": "http", "scheme": "bearer"},
			"header": object{"type": "apiKey", "in": "header", "name": "X-ActionD-Token"},
			"query":  object{"type": "apiKey", "in": "query", "name": "token"},
		},
	}})
	var document any // schemas write themselves only as JSON
	if err := cmp.Or(err, json.Unmarshal(text, &document)); err != nil {
		return nil, err
	}
	text, err = yaml.Marshal(document)
	return append([]byte(preamble), text...), err
}

func (o Operation) describe(known schemas) object {
	described := object{"summary": o.Summary, "responses": o.responses(known)}
	var parameters []object
	for _, p := range parametersOf(o.Pattern, o.in) {
		schema := known.of(p.Type)
		schema.Description = p.Tag.Get("doc")
		for value := range strings.FieldsSeq(p.Tag.Get("enum")) {
			schema.Enum = append(schema.Enum, value)
		}
		required := p.place == "path"
		parameters = append(parameters, object{"name": p.key, "in": p.place, "required": required, "schema": schema})
	}
	if parameters != nil {
		described["parameters"] = parameters
	}
	if hasBody(o.in) {
		described["requestBody"] = object{"content": object{JSON: object{"schema": known.of(o.in)}}}
	}
	if o.Access == Open {
		described["security"] = []object{{}, {"bearer": []string{}}}
	}
	return described
}

func (o Operation) responses(known schemas) object {
	responses := object{"default": object{"$ref": "#/components/responses/Error"}}
	for _, reply := range append([]Reply{{o.Status, o.Media, reflect.Zero(o.out).Interface()}}, o.Also...) {
		status := cmp.Or(reply.Status, http.StatusOK)
		code, schema := strconv.Itoa(status), known.of(reflect.TypeOf(reply.Shape))
		if responses[code] == nil {
			responses[code] = object{"description": cmp.Or(o.Detail, http.StatusText(status)), "content": object{}}
		}
		content := responses[code].(object)["content"].(object)
		media, _, _ := strings.Cut(cmp.Or(reply.Media, JSON), ";")
		if other, ok := content[media].(map[string]*jsonschema.Schema); ok {
			schema = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{other["schema"], schema}}
		}
		content[media] = map[string]*jsonschema.Schema{"schema": schema}
	}
	return responses
}

// schemas holds the named structs, so that each is described once.
type schemas map[string]*jsonschema.Schema

func (known schemas) of(t reflect.Type) *jsonschema.Schema {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case t == reflect.TypeFor[json.RawMessage]():
		return &jsonschema.Schema{}
	case t.Kind() == reflect.Pointer:
		return known.of(t.Elem())
	case t.Kind() == reflect.Slice: // the library would allow null, which we never send
		return &jsonschema.Schema{Type: "array", Items: known.of(t.Elem())}
	case t.Kind() != reflect.Struct, t.Name() == "", strings.Contains(t.Name(), "["): // a generic type has no fit name
		return known.infer(t)
	}
	name := strings.TrimPrefix(path.Base(t.PkgPath())+"."+t.Name(), "api.")
	if known[name] == nil {
		known[name] = &jsonschema.Schema{} // a type may hold itself
		known[name] = known.infer(t)
	}
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}

// infer has the library describe a type, with our schemas for its fields.
func (known schemas) infer(t reflect.Type) *jsonschema.Schema {
	ours := map[reflect.Type]*jsonschema.Schema{}
	if t.Kind() == reflect.Struct {
		for _, field := range slices.DeleteFunc(reflect.VisibleFields(t), isOutsideBody) {
			if field.Type.Kind() == reflect.Pointer {
				field.Type = field.Type.Elem()
			}
			ours[field.Type] = known.of(field.Type)
		}
	}
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: ours})
	if err != nil {
		panic(err) // a mistake in a route's type, which any test meets
	}
	if t.Kind() == reflect.Struct {
		schema.AdditionalProperties = nil // unknown keys are ignored, and a reply may gain some
	}
	for key, property := range schema.Properties {
		if property.Ref != "" && property.Types != nil { // a pointer
			schema.Properties[key] = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Ref: property.Ref}, {Type: "null"}}}
		}
	}
	return schema
}
