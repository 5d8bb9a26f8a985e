package detect

import (
	"path"
	"slices"
	"strings"
)

// TaskFile is a file of named scripts, into which a command can be followed.
type TaskFile struct {
	Programs []string // that start its scripts
	// Tasks returns what a command asks for, or nothing if it is not about tasks. An error starts with FILE:LINE.
	Tasks func(TaskCall) ([]Task, error)
	// BringsTools says that the programs in its scripts need not be on PATH.
	BringsTools bool
	// Inline says that its scripts run in its place, since it would build an environment of its own for each run.
	Inline bool
}

// TaskCall is a command of a task runner.
type TaskCall struct {
	*Detector
	Dir   string
	Words []string
	Env   map[string]string
}

// Task is a script with a name.
type Task struct{ Name, Dir, Script string }

func (c *Catalog) tasksOf(program string) *TaskFile {
	for _, tasks := range c.taskFiles {
		if slices.Contains(tasks.Programs, programOf(program)) {
			return tasks
		}
	}
	return nil
}

// Arguments splits a command's words into those that are no options, and the values of the options that take one.
// What follows `--` is left out.
func (c TaskCall) Arguments(valued string) (plain []string, options map[string]string) {
	options = map[string]string{}
	for i := 1; i < len(c.Words) && c.Words[i] != "--"; i++ {
		name, value, hasValue := strings.Cut(c.Words[i], "=")
		switch {
		case !strings.HasPrefix(name, "-"):
			plain = append(plain, c.Words[i])
		case !hasValue && IsAmong(name, valued) && i+1 < len(c.Words):
			options[name] = c.Words[i+1]
			i++
		default:
			options[name] = value
		}
	}
	return plain, options
}

// Folder returns a folder of the tree by its path from another, with "" for the top.
func Folder(from, to string) string {
	if joined := path.Join(from, to); joined != "." {
		return joined
	}
	return ""
}
