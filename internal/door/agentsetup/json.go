package agentsetup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

func (s server) editMCPServers(content []byte) ([]byte, error) {
	return s.editJSON(content, "mcpServers", struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env,omitempty"`
	}{s.program, serverArguments(), s.env}, "/command", "/args/0")
}

func (s server) editOpenCode(content []byte) ([]byte, error) {
	return s.editJSON(content, "mcp", struct {
		Type    string            `json:"type"`
		Command []string          `json:"command"`
		Env     map[string]string `json:"environment,omitempty"`
	}{"local", append([]string{s.program}, serverArguments()...), s.env}, "/command/0", "/command/1")
}

// editJSON adds entry to the object named section. In an entry, programAt and
// argumentAt point at the program and its first argument.
func (s server) editJSON(content []byte, section string, entry any, programAt, argumentAt string) ([]byte, error) {
	root, err := parseDocument(content)
	if err != nil {
		return nil, err
	}
	servers, err := root.section(section)
	if err != nil {
		return nil, err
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
	addMember(servers, serverName, root.encode(entry, 2), root.indent, root.indent)
	return root.Pack(), nil
}

// document is a file of settings, with its comments and layout.
type document struct {
	hujson.Value
	top    *hujson.Object
	indent string
}

func parseDocument(content []byte) (d document, err error) {
	if len(bytes.TrimSpace(content)) == 0 {
		content = []byte("{}\n")
	}
	if d.Value, err = hujson.Parse(content); err != nil {
		return d, fmt.Errorf("%s; mend that and try again", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	top, isObject := d.Value.Value.(*hujson.Object)
	if !isObject {
		return d, errors.New("it must hold a JSON object")
	}
	if d.top, d.indent = top, "  "; len(top.Members) > 0 {
		before := top.Members[0].Name.BeforeExtra
		d.indent = cmp.Or(string(before[len(bytes.TrimRight(before, " \t")):]), d.indent)
	}
	return d, nil
}

// section returns the object with that name at the top, which it adds if need be.
func (d document) section(name string) (*hujson.Object, error) {
	if d.Find("/"+name) == nil {
		addMember(d.top, name, hujson.Value{Value: &hujson.Object{}}, "", d.indent)
	}
	object, isObject := d.Find("/" + name).Value.(*hujson.Object)
	if !isObject {
		return nil, fmt.Errorf("its %q must be an object", name)
	}
	return object, nil
}

// encode lays plain data out for a place at that depth.
func (d document) encode(data any, depth int) hujson.Value {
	encoded, _ := json.MarshalIndent(data, strings.Repeat(d.indent, depth), d.indent)
	value, _ := hujson.Parse(encoded)
	return value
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

// addElement is addMember for a list.
func addElement(list *hujson.Array, value hujson.Value, margin, indent string) {
	comment := string(bytes.TrimRight(list.AfterExtra, " \t\n"))
	value.BeforeExtra = hujson.Extra(comment + "\n" + margin + indent)
	list.Elements, list.AfterExtra = append(list.Elements, value), hujson.Extra("\n"+margin)
}

// handOn moves the comments before an item that is about to go to the start of what follows it.
func handOn(before hujson.Extra, next *hujson.Extra) {
	*next = slices.Concat(hujson.Extra(bytes.TrimRight(before, " \t\n")), *next)
}

func removeElement(list *hujson.Array, at int) {
	next := &list.AfterExtra
	if at+1 < len(list.Elements) {
		next = &list.Elements[at+1].BeforeExtra
	}
	handOn(list.Elements[at].BeforeExtra, next)
	list.Elements = slices.Delete(list.Elements, at, at+1)
}

func removeMember(object *hujson.Object, at int) {
	next := &object.AfterExtra
	if at+1 < len(object.Members) {
		next = &object.Members[at+1].Name.BeforeExtra
	}
	handOn(object.Members[at].Name.BeforeExtra, next)
	object.Members = slices.Delete(object.Members, at, at+1)
}
