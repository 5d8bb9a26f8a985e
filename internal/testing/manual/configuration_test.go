package manual

import (
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/check"
	"actiond/internal/sys/config"
)

var keyColumns = []string{"Key", "Type", "Default", "Meaning"}

func writeConfiguration(p *page) {
	p.block("# Configuration")
	p.block("This page lists every key of `.actiond.yml`, which configures a repository, " +
		"and of `config.json`, which configures a machine.\nBoth files are optional.")

	var file schema
	must(p.t, json.Unmarshal(check.Schema, &file))
	var entry schema
	must(p.t, json.Unmarshal(file.Properties["checks"].AdditionalProperties, &entry))
	p.block("## .actiond.yml")
	p.block("The file is at the repository root. [Checks](checks.md#actiondyml) has an example.\n" +
		"A list with one item can be written as that item alone.")
	p.table(keyColumns, file.rows(p.t, file.Defs))
	p.block("### checks.NAME")
	p.block("%s", entry.Description)
	p.table(keyColumns, entry.rows(p.t, file.Defs))
	p.block("### setup")
	setup := file.Properties["setup"]
	p.block("`setup` is a command, or an object with these keys of a check: %s. It must have %s.",
		codes(slices.Sorted(maps.Keys(setup.Properties)), ", "), codes(setup.Required, ", "))

	p.block("## config.json")
	p.block("The file is in [the state folder](../operations.md#the-state-folder), " +
		"unless `ACTIOND_CONFIG_PATH` names another.\n" +
		"An unknown key is ignored, and `actiond doctor` names it. A key that looks like a misspelt setting is refused.")
	writeSection(p, "", reflect.ValueOf(config.Defaults()), fieldComments(p.t, "internal/sys/config"))
}

// cutDefault splits a description that ends in "Default: VALUE.".
func cutDefault(description string) (meaning, fallback string) {
	meaning, fallback, _ = strings.Cut(description, " Default: ")
	return strings.TrimSuffix(meaning, "."), strings.TrimSuffix(fallback, ".")
}

// schema is the part of JSON Schema that ours use.
type schema struct {
	Ref                  string            `json:"$ref"`
	Defs                 map[string]schema `json:"$defs"`
	Description          string
	Type                 any // a name, or a list of names
	Enum, Required       []string
	AnyOf                []schema
	Items                *schema
	Minimum, Maximum     *int
	Properties           map[string]schema
	AdditionalProperties json.RawMessage
}

func (s schema) rows(t *testing.T, defs map[string]schema) (rows [][]string) {
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		property := s.Properties[key]
		meaning, fallback := cutDefault(cmp.Or(property.Description, defs[filepath.Base(property.Ref)].Description))
		if meaning == "" {
			t.Errorf("the schema does not describe %s", key)
		}
		rows = append(rows, []string{code(key), property.kind(defs), fallback, meaning})
	}
	return rows
}

// kind names a type. Of a value that may be a list or its one item, it names the list.
func (s schema) kind(defs map[string]schema) string {
	list := slices.IndexFunc(s.AnyOf, func(choice schema) bool { return choice.Items != nil })
	switch {
	case s.Ref != "":
		return defs[filepath.Base(s.Ref)].kind(defs)
	case list >= 0:
		return s.AnyOf[list].kind(defs)
	case s.Enum != nil:
		return codes(s.Enum, ", ")
	case s.Items != nil && s.Items.Enum != nil:
		return "list of " + s.Items.kind(defs)
	case s.Items != nil:
		return "list of " + s.Items.kind(defs) + "s"
	}
	choices, several := s.Type.([]any)
	if !several {
		choices = []any{s.Type}
	}
	var names []string
	for _, choice := range choices {
		if choice != "null" {
			names = append(names, choice.(string))
		}
	}
	return strings.Join(names, " or ")
}

// fieldComments returns the comments of a package's struct fields, as TYPE.FIELD.
func fieldComments(t *testing.T, dir string) map[string]string {
	comments := map[string]string{}
	paths, err := filepath.Glob(filepath.Join(root, dir, "*.go"))
	must(t, err)
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		must(t, err)
		var owner string
		for node := range ast.Preorder(file) {
			if declared, ok := node.(*ast.TypeSpec); ok {
				owner = declared.Name.Name
			}
			if field, ok := node.(*ast.Field); ok && field.Doc != nil && len(field.Names) > 0 {
				comments[owner+"."+field.Names[0].Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
			}
		}
	}
	return comments
}

// writeSection lists the keys of one object of config.json, and then the objects within it.
func writeSection(p *page, path string, defaults reflect.Value, comments map[string]string) {
	var rows [][]string
	inner := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(defaults.Type()) {
		if field.Anonymous {
			continue
		}
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value := defaults.FieldByIndex(field.Index)
		meaning, fallback := cutDefault(describeField(p.t, defaults.Type(), field, comments))
		rows = append(rows, []string{code(key), kindOf(field.Type), cmp.Or(fallback, literal(p.t, value)), meaning})
		switch {
		case field.Type.Kind() == reflect.Struct:
			inner[key] = value
		case field.Type == reflect.TypeFor[map[string]json.RawMessage]():
			inner[key+".NAME"] = reflect.ValueOf(config.Entry{})
		case field.Type == reflect.TypeFor[map[string]config.Project]():
			inner[key+".FOLDER"] = reflect.ValueOf(config.Project{})
		case field.Type.Kind() == reflect.Map && field.Type.Elem().Kind() == reflect.Struct:
			inner[key+".NAME"] = reflect.Zero(field.Type.Elem())
		}
	}
	p.table(keyColumns, rows)
	for _, key := range slices.Sorted(maps.Keys(inner)) {
		p.block("### %s", path+key)
		writeSection(p, path+key+".", inner[key], comments)
	}
}

// describeField turns "Days is the age" into "The age", and "Auto allows" into "Allows".
func describeField(t *testing.T, owner reflect.Type, field reflect.StructField, comments map[string]string) string {
	if len(field.Index) > 1 {
		owner = owner.Field(field.Index[0]).Type
	}
	name := owner.Name() + "." + field.Name
	text, found := strings.CutPrefix(comments[name], field.Name+" ")
	if !found {
		t.Errorf("config.%s needs a comment that starts with its name", name)
	}
	return capital(strings.TrimPrefix(strings.TrimPrefix(text, "is "), "are "))
}

func kindOf(value reflect.Type) string {
	switch value.Kind() {
	case reflect.Pointer:
		return kindOf(value.Elem())
	case reflect.Slice:
		return "list of " + kindOf(value.Elem()) + "s"
	case reflect.Map, reflect.Struct:
		return "object"
	case reflect.Bool:
		return "boolean"
	case reflect.Int, reflect.Int64:
		return "integer"
	case reflect.Float64:
		return "number"
	}
	return value.Kind().String()
}

func literal(t *testing.T, value reflect.Value) string {
	if value.Kind() == reflect.Struct || value.IsZero() && value.Kind() != reflect.Bool {
		return ""
	}
	text, err := json.Marshal(value.Interface())
	must(t, err)
	return code(strings.Trim(string(text), `"`))
}
