package workflow

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"actiond/internal/sys/environ"
)

const maxStepFile = 4 << 20

// stepFiles are a step's script and the files through which it talks to later steps.
type stepFiles struct {
	temp *os.Root
	dir  string
}

// exports is what a step wrote to them.
type exports struct {
	env, outputs environ.Env
	path         []string // latest first
}

func (f stepFiles) create(script, extension string) (variables environ.Env, scriptPath string, err error) {
	if err := f.temp.Mkdir(f.dir, 0o700); err != nil {
		return nil, "", err
	}
	variables = environ.Env{}
	for _, name := range []string{"GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"} {
		if variables[name], err = f.write(name, ""); err != nil {
			return nil, "", err
		}
	}
	scriptPath, err = f.write("script"+extension, script)
	return variables, scriptPath, err
}

func (f stepFiles) write(name, content string) (path string, err error) {
	name = filepath.Join(f.dir, name)
	return filepath.Join(f.temp.Name(), name), f.temp.WriteFile(name, []byte(content), 0o600)
}

func (f stepFiles) read() (exported exports, err error) {
	if exported.env, err = f.assignments("GITHUB_ENV"); err != nil {
		return exported, err
	}
	if exported.outputs, err = f.assignments("GITHUB_OUTPUT"); err != nil {
		return exported, err
	}
	lines, err := f.lines("GITHUB_PATH")
	exported.path = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	slices.Reverse(exported.path)
	return exported, err
}

func (f stepFiles) lines(name string) ([]string, error) {
	// The step may have put a named pipe there, which would block for ever.
	file, err := f.temp.OpenFile(filepath.Join(f.dir, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if os.IsNotExist(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read $%s: %w", name, err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxStepFile+1))
	if err != nil {
		return nil, fmt.Errorf("read $%s: %w", name, err)
	}
	if len(content) > maxStepFile {
		return nil, fmt.Errorf("the step wrote more than 4 MiB to $%s", name)
	}
	return strings.Split(string(content), "\n"), nil
}

// assignments reads NAME=value lines and NAME<<DELIMITER blocks.
func (f stepFiles) assignments(file string) (environ.Env, error) {
	lines, err := f.lines(file)
	values := environ.Env{}
	for i := 0; i < len(lines); i++ {
		name, value, isPair := strings.Cut(lines[i], "=")
		blockName, delimiter, isBlock := strings.Cut(lines[i], "<<")
		switch {
		case lines[i] == "":
		case isBlock && len(blockName) < len(name) && blockName != "":
			length := slices.Index(lines[i+1:], delimiter)
			if length < 0 {
				return nil, fmt.Errorf("invalid value in $%s: the delimiter %q is never closed", file, delimiter)
			}
			values[blockName] = strings.Join(lines[i+1:i+1+length], "\n")
			i += length + 1
		case isPair && name != "":
			values[name] = value
		default:
			return nil, fmt.Errorf("invalid format in $%s: %q is neither NAME=value nor NAME<<DELIMITER", file, lines[i])
		}
	}
	return values, err
}
