package spec

import (
	"actiond/internal/core/check"
	"actiond/internal/sys/environ"
)

// TestsVariable names the file to which a reporter appends what reading.Cases.Follow takes.
const TestsVariable = "ACTIOND_TESTS"

// CFiles are the extensions of the files that C and C++ code may include.
const CFiles = ".h .hh .hpp .hxx .inc .c .cc .cpp .cxx"

// Launch is a command that is about to start. An ecosystem may change Env, and add to the last two fields.
type Launch struct {
	Command   check.Command
	Env       environ.Env
	Root, Dir string   // the workspace, and the folder in it where the command runs
	Checkouts []string // the user's own folders, which must not stand in for Root
	Cache     string   // the folder of check.CacheVariable
	// Guards reports whether the command is a check of a tree with that ecosystem's Trace.
	Guards func(ecosystem string) bool
	// NamesTests asks that a runner name each test even where it usually would not.
	NamesTests bool
	// ExpectReports puts a file in TestsVariable, for reporters to append to. It is nil if none is wanted.
	ExpectReports func() error
	// OfferUnits puts a folder in unit.Variable, through which runners ask what to run. It is nil if all must run.
	OfferUnits func() error
	// Program returns the path of this program.
	Program func() (string, error)
	// Lend writes a file that lasts for this run, and returns its path.
	Lend func(name string, content []byte) (string, error)

	// Doubts get the start of each line of output, and say why a pass with that line would prove nothing.
	Doubts     []func(line []byte) string
	Afterwards []func()
}

// Finish does what the ecosystems have asked for once the command has ended.
func (l *Launch) Finish() {
	for _, step := range l.Afterwards {
		step()
	}
}
