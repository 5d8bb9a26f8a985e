package mcpsetup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

func (s server) editMCPServers(content []byte) ([]byte, error) {
	return s.editJSON(content, "mcpServers", struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env,omitempty"`
	}{s.program, []string{"mcp"}, s.env}, "/command", "/args/0")
}

func (s server) editOpenCode(content []byte) ([]byte, error) {
	return s.editJSON(content, "mcp", struct {
		Type    string            `json:"type"`
		Command []string          `json:"command"`
		Env     map[string]string `json:"environment,omitempty"`
	}{"local", []string{s.program, "mcp"}, s.env}, "/command/0", "/command/1")
}

// editJSON adds entry to the object named section. In an entry, programAt and
// argumentAt point at the program and its first argument.
func (s server) editJSON(content []byte, section string, entry any, programAt, argumentAt string) ([]byte, error) {
	if len(bytes.TrimSpace(content)) == 0 {
		content = []byte("{}\n")
	}
	root, err := hujson.Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s; mend that and try again", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	top, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, fmt.Errorf("it must hold a JSON object")
	}
	indent := "  "
	if len(top.Members) > 0 {
		before := top.Members[0].Name.BeforeExtra
		indent = cmp.Or(string(before[len(bytes.TrimRight(before, " \t")):]), indent)
	}
	if root.Find("/"+section) == nil {
		addMember(top, section, hujson.Value{Value: &hujson.Object{}}, "", indent)
	}
	servers, ok := root.Find("/" + section).Value.(*hujson.Object)
	if !ok {
		return nil, fmt.Errorf("its %q must be an object", section)
	}
	if existing := root.Find("/" + section + "/" + serverName); existing != nil {
		program := existing.Find(programAt)
		if program == nil || text(existing.Find(argumentAt)) != "mcp" {
			return nil, errForeign
		}
		if text(program) != s.program {
			program.Value = hujson.String(s.program)
		}
		return root.Pack(), nil
	}
	encoded, err := json.MarshalIndent(entry, indent+indent, indent)
	if err != nil {
		return nil, err
	}
	value, err := hujson.Parse(encoded)
	addMember(servers, serverName, value, indent, indent)
	return root.Pack(), err
}

func text(value *hujson.Value) string {
	if value != nil {
		if literal, ok := value.Value.(hujson.Literal); ok && literal.Kind() == '"' {
			return literal.String()
		}
	}
	return ""
}

// addMember appends to an object that stands at margin. A comment at the object's end stays with the member before it.
func addMember(object *hujson.Object, name string, value hujson.Value, margin, indent string) {
	comment := string(bytes.TrimRight(object.AfterExtra, " \t\n"))
	value.BeforeExtra = hujson.Extra(" ")
	object.Members = append(object.Members, hujson.ObjectMember{
		Name: hujson.Value{BeforeExtra: hujson.Extra(comment + "\n" + margin + indent), Value: hujson.String(name)}, Value: value,
	})
	object.AfterExtra = hujson.Extra("\n" + margin)
}
