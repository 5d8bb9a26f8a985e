package diagnose

import (
	"bytes"
	"strconv"
	"strings"

	"actiond/internal/logs/match"
)

// place is a file as the log spells it, and a line in it or 0.
type place struct {
	file string
	line int
}

const sourceExtensions = " go py pyi pyx js jsx mjs cjs ts tsx mts cts vue svelte astro css scss sass less html json yml yaml toml xml md mdx rst " +
	"java kt kts scala groovy gradle clj rs c h cc cpp cxx hpp hh m mm cu swift cs fs csproj rb erb rake php ex exs erl hs ml lua pl pm t " +
	"sh bash ps1 psm1 dart zig r tf proto sql cmake mod patch diff nix bzl "

// placesIn finds the source files that a line names, in the notations of compilers and stack traces.
func placesIn(text []byte) []place {
	var places []place
	for at := 0; ; {
		dot := bytes.IndexByte(text[at:], '.')
		if dot < 0 {
			return places
		}
		dot += at
		for at = dot + 1; at < len(text) && (text[at]|0x20-'a' < 26 || text[at]-'0' <= 9); {
			at++
		}
		rest := text[at:]
		if at == dot+1 || at-dot > 7 || continuesPath(rest) || !strings.Contains(sourceExtensions, " "+string(text[dot+1:at])+" ") {
			continue
		}
		start := pathStart(text[:dot])
		if colons := bytes.LastIndex(text[start:dot], []byte("::")); colons >= 0 {
			start += colons + len("::")
		}
		if opening := bytes.LastIndexAny(text[:start], "<["); opening >= 0 && opening+len(rootPlaceholder(string(text[opening:dot]))) == start+1 {
			start++
		}
		p := place{string(text[start:at]), lineAfter(rest)}
		if start > 0 && text[start-1] == '(' && isFrame(text) {
			p.file = jvmPackage(text[:start-1], p.file) + p.file
		}
		if hasAnyPrefix(text, "diff --git ", "--- a/", "+++ b/") && hasAnyPrefix(text[start:], "a/", "b/") {
			p.file = p.file[len("a/"):]
		}
		// Without a line or a folder, "Node.js" and "response.json" would be files.
		if start < dot && text[start] != ':' && (p.line > 0 || strings.ContainsAny(p.file, `/\`) || len(bytes.TrimSpace(text)) == len(p.file)) {
			places = append(places, p)
		}
	}
}

// pathStart returns where the path starts that a text ends in. Web frameworks name folders "(group)" and "[id]".
func pathStart(text []byte) int {
	start := bytes.LastIndexAny(text, " \t\"'`()[]<>=,|") + 1
	if start > 0 && (text[start-1] == ')' || text[start-1] == ']') {
		const longest = 80
		if route := match.Lazy(`/(?:\([\w.-]+\)|\[+[\w.-]+\]+)$`).Find(text[max(0, start-longest):start]); route != nil {
			return pathStart(text[:start-len(route[0])])
		}
	}
	return start
}

// rootPlaceholder returns the start of a path, with its slash, if that stands for the project's folder.
func rootPlaceholder(name string) string {
	const placeholders = " <rootDir> <root> <ROOT> <project> <repo> <cwd> [project] " +
		"$GITHUB_WORKSPACE $CI_PROJECT_DIR $WORKSPACE $SRC_DIR $PROJECT_DIR $PROJECT_ROOT $PWD "
	root, _, found := strings.Cut(name, "/")
	bare := strings.TrimSuffix(strings.Replace(root, "${", "$", 1), "}")
	if found && !strings.Contains(bare, " ") && strings.Contains(placeholders, " "+bare+" ") {
		return root + "/"
	}
	return ""
}

func continuesPath(rest []byte) bool {
	return len(rest) > 0 && strings.IndexByte(`/\_-@`, rest[0]) >= 0 || len(rest) > 1 && rest[0] == '.' && rest[1]|0x20-'a' < 26
}

func lineAfter(rest []byte) int {
	if colon := bytes.IndexByte(rest, ':'); colon > 0 && rest[0] == '?' && bytes.IndexByte(rest[:colon], ' ') < 0 {
		rest = rest[colon:] // a module's URL may have a query
	}
	for _, separator := range []string{":line ", ": line ", ":[", ":", "(", `", line `, " line ", " on line ", ", line ", " (Line: "} {
		if digits, ok := bytes.CutPrefix(rest, []byte(separator)); ok {
			number, _ := strconv.Atoi(string(digits[:len(digits)-len(bytes.TrimLeft(digits, "0123456789"))]))
			return number
		}
	}
	if len(rest) > len(" 1:1") && rest[0] == ' ' && (rest[1]-'0' <= 9 || rest[1] == '(') {
		if position := match.Lazy(`^ \(?(\d+):\d`).Find(rest); position != nil {
			number, _ := strconv.Atoi(string(position[1])) // too many digits are no line
			return number
		}
	}
	return 0
}

// jvmPackage returns the folder of the class in a frame such as "at app//shop.Cart.add".
func jvmPackage(call []byte, file string) string {
	if strings.ContainsAny(file, `/\`) || bytes.HasSuffix(call, []byte(" ")) && !strings.HasSuffix(file, ".java") {
		return ""
	}
	call = bytes.TrimSpace(call)
	parts := strings.Split(string(call[bytes.LastIndexAny(call, " /")+1:]), ".")
	if len(parts) < 3 {
		return ""
	}
	return strings.Join(parts[:len(parts)-2], "/") + "/"
}

// isBarePath reports whether a line is one path and nothing else, as formatters list them.
func isBarePath(body []byte) bool {
	text := bytes.TrimSpace(body)
	return bytes.IndexByte(text, ' ') < 0 && len(placesIn(text)) == 1
}
