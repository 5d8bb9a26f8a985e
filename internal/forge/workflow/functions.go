package workflow

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/rhysd/actionlint"
)

func (e *evaluator) call(node *actionlint.FuncCallNode) any {
	name := strings.ToLower(node.Callee)
	if !slices.ContainsFunc(actionlint.BuiltinFuncSignatures[name], func(s *actionlint.FuncSignature) bool {
		return len(node.Args) == len(s.Params) || s.VariableLengthParams && len(node.Args) >= len(s.Params)-1 && len(node.Args) > 0
	}) {
		e.fail("there is no function " + node.Callee + " with " + strconv.Itoa(len(node.Args)) + " arguments")
		return nil
	}
	noted := len(e.unknowns)
	args, texts := make([]any, len(node.Args)), make([]string, len(node.Args))
	for i, arg := range node.Args {
		args[i] = e.known(arg)
		texts[i] = toString(args[i])
	}
	switch name {
	case "success":
		return !e.failed
	case "failure":
		return e.failed
	case "always":
		return true
	case "cancelled":
		return false
	case "contains":
		if list, ok := args[0].([]any); ok {
			return slices.ContainsFunc(list, func(item any) bool { return order(item, args[1]) == 0 })
		}
		return strings.Contains(strings.ToUpper(texts[0]), strings.ToUpper(texts[1]))
	case "startswith":
		return strings.HasPrefix(strings.ToUpper(texts[0]), strings.ToUpper(texts[1]))
	case "endswith":
		return strings.HasSuffix(strings.ToUpper(texts[0]), strings.ToUpper(texts[1]))
	case "format":
		pairs := []string{"{{", "{", "}}", "}"}
		for i, arg := range texts[1:] {
			pairs = append(pairs, "{"+strconv.Itoa(i)+"}", arg)
		}
		return strings.NewReplacer(pairs...).Replace(texts[0])
	case "join":
		return join(args[0], append(texts, ",")[1])
	case "case":
		for ; len(args) > 2 && !truthy(args[0]); args = args[2:] {
		}
		return args[min(1, len(args)-1)]
	case "tojson":
		var encoded strings.Builder
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		_ = encoder.Encode(args[0]) // args hold JSON values only
		return strings.TrimSpace(encoded.String())
	case "fromjson":
		var value any
		if err := json.Unmarshal([]byte(texts[0]), &value); err != nil && len(e.unknowns) == noted {
			e.fail("fromJSON: " + err.Error())
		}
		return value
	case "hashfiles":
		if e.files != nil {
			return e.hashFiles(texts)
		}
	}
	return unknown(node.Callee + "()")
}

func join(value any, separator string) string {
	list, ok := value.([]any)
	if !ok {
		return toString(value)
	}
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = toString(item)
	}
	return strings.Join(texts, separator)
}

// hashFiles is the SHA-256 of the SHA-256 of each matching file, or empty without a match.
func (e *evaluator) hashFiles(patterns []string) string {
	var files []string
	for _, pattern := range patterns {
		if excluded, ok := strings.CutPrefix(pattern, "!"); ok {
			files = slices.DeleteFunc(files, func(file string) bool {
				return doublestar.MatchUnvalidated(path.Join(excluded, "**"), file)
			})
			continue
		}
		// A pattern that names a folder takes all of it.
		for _, glob := range []string{path.Clean(pattern), path.Join(pattern, "**")} {
			err := doublestar.GlobWalk(e.files, glob, func(file string, entry fs.DirEntry) error {
				if entry.Type().IsRegular() {
					files = append(files, file)
				}
				return nil
			}, doublestar.WithNoFollow())
			if err != nil {
				e.fail("hashFiles: " + err.Error())
			}
		}
	}
	if len(files) == 0 {
		return ""
	}
	slices.Sort(files)
	all := sha256.New()
	for _, name := range slices.Compact(files) {
		one := sha256.New()
		file, err := e.files.Open(name)
		if err == nil {
			_, err = io.Copy(one, file)
			file.Close()
		}
		if err != nil {
			e.fail("hashFiles: " + err.Error())
		}
		all.Write(one.Sum(nil))
	}
	return hex.EncodeToString(all.Sum(nil))
}
