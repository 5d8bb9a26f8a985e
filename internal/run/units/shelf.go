package units

import (
	"os"
	"path/filepath"
	"slices"

	"actiond/internal/core/memo"
	"actiond/internal/run/evidence"
	"actiond/internal/sys/disk"
)

// Files keeps what is known of one check's units: in a Directory or, for all workers, at the daemon.
type Files interface {
	// Read returns nothing for a file that is missing.
	Read(name string) []byte
	// Write stores a file whole or not at all.
	Write(name string, content []byte) error
	Has(pattern string) bool
	Delete(pattern string)
}

// Directory is Files on this machine.
type Directory string

// Read implements Files.
func (d Directory) Read(name string) []byte {
	content, _ := os.ReadFile(filepath.Join(string(d), name))
	return content
}

// Write implements Files.
func (d Directory) Write(name string, content []byte) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	return disk.Replace(filepath.Join(string(d), name), content, 0o600)
}

// Has implements Files.
func (d Directory) Has(pattern string) bool { return len(disk.Glob(string(d), pattern)) > 0 }

// Delete implements Files.
func (d Directory) Delete(pattern string) {
	for _, file := range disk.Glob(string(d), pattern) {
		_ = os.Remove(file) // nothing more can be done
	}
}

// shelf reads and writes the records in Files.
type shelf struct {
	files   Files
	machine evidence.Machine
}

func fileOf(kind, name string) string { return kind + "-" + memo.Key(name)[:24] }

func load[Record any](s shelf, kind, name string) *Record {
	return evidence.Unpack[Record](s.files.Read(fileOf(kind, name)))
}

func (s shelf) save(kind, name string, record any) error {
	packed, err := evidence.Pack(record)
	if err != nil {
		return err
	}
	return s.files.Write(fileOf(kind, name), packed)
}

func (s shelf) history(name string) *history {
	known := load[history](s, "unit", name)
	if known == nil {
		return &history{}
	}
	for _, p := range known.Passes {
		s.machine.Import(p.Facts)
	}
	return known
}

// update changes a history as it is now, since another workspace may have added to it.
func (s shelf) update(name string, change func(*history)) {
	known, kept := s.history(name), keptPasses
	hadFailed := known.Failed
	change(known)
	if s.machine.IsShared() {
		kept = keptSharedPasses
	}
	known.Passes = slices.DeleteFunc(known.Passes, func(p *pass) bool { return !p.isFresh() })
	known.Passes = known.Passes[:min(len(known.Passes), kept)]
	for _, p := range known.Passes {
		p.Facts = s.machine.Export(p.Facts)
	}
	if s.save("unit", name, known) != nil {
		s.files.Delete(fileOf("unit", name)) // so that no pass outlives a failure
	}
	switch { // a flag that is known without reading a history
	case known.Failed:
		_ = s.files.Write(fileOf("failed", name), nil) // without it, more runs
	case hadFailed:
		s.files.Delete(fileOf("failed", name))
	}
}

func (s shelf) hasFailures() bool { return s.files.Has("failed-*") }

// saveShared stores the facts that a group's passes have in common, and returns their name.
func (s shelf) saveShared(facts []evidence.Fact) (id string) {
	facts = s.machine.Export(facts)
	id = memo.Key(facts)
	_ = s.save("shared", id, sharedFacts{facts}) // without it, no pass holds
	return id
}

func (s shelf) shared(id string) *sharedFacts {
	known := load[sharedFacts](s, "shared", id)
	if known == nil {
		return &sharedFacts{Facts: []evidence.Fact{evidence.Lost}}
	}
	s.machine.Import(known.Facts)
	return known
}
