package check

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func parseOnly(file string) error {
	_, err := Load(".actiond.yml", []byte(file), func() (Suite, error) { return Suite{}, nil })
	return err
}

func TestSchemaHasExactlyTheParsersKeys(t *testing.T) {
	type object struct{ Properties map[string]json.RawMessage }
	var top object
	var nested struct {
		Properties struct {
			Setup  object
			Checks struct{ AdditionalProperties object }
		}
	}
	if json.Unmarshal(Schema, &top) != nil || json.Unmarshal(Schema, &nested) != nil {
		t.Fatal("the schema is not JSON")
	}
	// Faced with a key like none of its own, the parser lists them all.
	for file, schema := range map[string]object{
		"0000000000: 1": top, "setup: {0000000000: 1}": nested.Properties.Setup, "checks: {a: {0000000000: 1}}": nested.Properties.Checks.AdditionalProperties,
	} {
		want := "choose from " + strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", ")
		if err := parseOnly(file); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("actiond.schema.json says %q, the parser %q", want, err)
		}
	}
}

func TestSchemaAndParserAgree(t *testing.T) {
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(Schema))
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("actiond.schema.json", document); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("actiond.schema.json")
	setting := func(text string) string { return "checks: {b: x, a: {run: x, " + text + "}}" }
	for file, valid := range map[string]bool{
		"": true, "detect: false": true, "checks:": true, "setup: make": true, "keep: cache": true, "checks: {'é:a/b': make}": true,
		"setup: {run: x, inputs: [a], timeout: 1h30m}": true, "checks: {a: {enabled: false}}": true,
		setting("dir: a/b, inputs: ['**/*.go', '!docs'], needs: b, env: {N: 1, S: x}, pass_env: ['AWS_*'], timeout: 1.5 m"): true,
		setting("profiles: [fast, full], on: tag, refs: ['v*'], cache: false, approval: true, artifacts: [reports/*.xml]"):  true,
		"detekt: true": false, "detect: maybe": false, "checks: [a]": false, "checks: {a: false}": false, "checks: {-a: x}": false,
		"setup: {dir: a}": false, "setup: {run: x, needs: a}": false, "keep: [/tmp]": false,
		setting("timeout: 5"): false, setting("timeout: soon"): false, setting("profiles: []"): false, setting("on: [merge]"): false,
		setting("dir: ../a"): false, setting("inputs: ['!../a']"): false, setting("env: [A]"): false, setting("pass_env: [$A]"): false,
	} {
		var value any
		if err := yaml.Unmarshal([]byte(file), &value); err != nil {
			t.Fatal(err)
		}
		if parsed, validated := parseOnly(file), schema.Validate(value); (parsed == nil) != valid || (validated == nil) != valid {
			t.Errorf("%s\nparser: %v\nschema: %v", file, parsed, validated)
		}
	}
}
