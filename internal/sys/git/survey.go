package git

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
)

// survey names the tracked files for which the word of `git status` is not enough.
//
// Git calls a file clean if it has the size that the index recorded and converts to the blob. Where that is the
// blob's own size and no filter applies, only the blob's bytes can do both. So a file that was once seen to hold
// them is plain for as long as its entry stays, and is not read again. In most repositories every file is plain.
type survey struct {
	Index      disk.Stamp
	Settings   string
	Attributes disk.Stamps

	Plain      []uint64 // hashes of entries, sorted
	Watched    []indexEntry
	Submodules []indexEntry
	Unfiltered []string // filters that apply to some file and have no program
}

// indexEntry is a file in the user's index.
type indexEntry struct {
	File
	Assumed, Skipped bool    // the flags that hide it from `git status`
	Filter           string  `json:",omitempty"` // one that has a program
	Seen             version `json:",omitzero"`  // what it held at the survey, if that had settled

	size int64
	hash uint64
}

func (r *Repo) surveyFile() string {
	return filepath.Join(r.Dir(), "survey-"+memo.Key(r.GitDir)[:12]+".json")
}

// survey is kept on disk too, so that a new process need not read every file.
func (r *Repo) survey(ctx context.Context, index disk.Stamp, settings *Settings) (*survey, error) {
	last, known := r.library.surveys.Get(r.GitDir)
	if !known {
		last = &survey{}
		if content, err := os.ReadFile(r.surveyFile()); err != nil || json.Unmarshal(content, last) != nil {
			last = &survey{}
		}
		r.library.surveys.Add(r.GitDir, last)
	}
	if last.Index == index && last.Settings == settings.key && last.Attributes.Unchanged() {
		return last, nil
	}
	s := &survey{Index: index, Settings: settings.key, Attributes: disk.Stamps{}}
	if err := r.takeSurvey(ctx, s, last, settings); err != nil {
		return nil, err
	}
	r.library.surveys.Add(r.GitDir, s)
	mangled := func(entry indexEntry) bool { return !utf8.ValidString(entry.Path) } // by JSON
	if content, err := json.Marshal(s); err == nil && !slices.ContainsFunc(slices.Concat(s.Watched, s.Submodules), mangled) {
		_ = os.WriteFile(r.surveyFile(), content, 0o600) // one that is lost or cut short is taken again
	}
	return s, nil
}

func (r *Repo) takeSurvey(ctx context.Context, s, last *survey, settings *Settings) error {
	out, err := r.user.Run(ctx, "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false",
		"ls-files", "-z", "-v", "--stage", "--debug")
	if err != nil {
		return err
	}
	entries, err := parseIndex(out)
	if err != nil {
		return err
	}
	if err := r.findFilters(ctx, s, entries, settings); err != nil {
		return err
	}
	seen := map[string]version{}
	for _, entry := range last.Watched {
		seen[entry.Path] = entry.Seen
	}
	var unknown []indexEntry
	for _, entry := range entries {
		switch _, plain := slices.BinarySearch(last.Plain, entry.hash); {
		case entry.Mode == ModeSubmodule:
			s.Submodules = append(s.Submodules, entry.cloned())
		case plain && entry.Filter == "":
			s.Plain = append(s.Plain, entry.hash)
		default:
			entry.Seen = seen[entry.Path]
			unknown = append(unknown, entry)
		}
	}
	for i, plain := range r.examine(ctx, unknown) {
		if plain {
			s.Plain = append(s.Plain, unknown[i].hash)
		} else {
			s.Watched = append(s.Watched, unknown[i].cloned())
		}
	}
	slices.Sort(s.Plain)
	return context.Cause(ctx)
}

// findFilters asks git only where some attributes file speaks of filters.
func (r *Repo) findFilters(ctx context.Context, s *survey, entries []indexEntry, settings *Settings) error {
	files, paths := []string{filepath.Join(r.Root, ".gitattributes")}, make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = entry.Path
		if isAttributesFile(entry.Path) {
			files = append(files, filepath.Join(r.Root, entry.Path))
		}
	}
	s.Attributes.Watch(files...)
	if !strings.Contains(readAll(slices.Concat(files, settings.attributeFiles)), "filter=") {
		return nil
	}
	filters, err := Filters(ctx, r.user, paths)
	programs := settings.Filters()
	for i, entry := range entries {
		switch filter := filters[entry.Path]; {
		case slices.Contains(programs, filter):
			entries[i].Filter = strings.Clone(filter)
		case filter != "" && !slices.Contains(s.Unfiltered, filter):
			s.Unfiltered = append(s.Unfiltered, strings.Clone(filter))
		}
	}
	return err
}

// examine reads the entries' files, and tells which are plain.
func (r *Repo) examine(ctx context.Context, entries []indexEntry) (plain []bool) {
	const readers = 4
	plain = make([]bool, len(entries))
	var group sync.WaitGroup
	for first := range min(readers, len(entries)) {
		group.Go(func() {
			for i := first; i < len(entries) && ctx.Err() == nil; i += readers {
				plain[i] = r.isPlain(&entries[i])
			}
		})
	}
	group.Wait()
	return plain
}

func (r *Repo) isPlain(entry *indexEntry) bool {
	path := filepath.Join(r.Root, entry.Path)
	stamp := disk.LinkStampOf(path)
	if entry.Filter == LFS || uint32(stamp.Size) != uint32(entry.size) { // the index keeps 32 bits
		return false
	}
	now, settled := entry.Seen, stamp.Settled()
	if now.Stamp != stamp {
		now = version{Stamp: stamp}
		now.ID, _ = r.readID(path, stamp) // a file that cannot be read is watched
	}
	if settled && now.ID != "" {
		entry.Seen = now
	}
	return now.ID == entry.ID && stamp.IsLink() == (entry.Mode == ModeSymlink) &&
		entry.Filter == "" && !entry.Assumed && !entry.Skipped
}

// cloned lets go of the listing that the entry was cut from.
func (e indexEntry) cloned() indexEntry {
	e.Path, e.ID = strings.Clone(e.Path), strings.Clone(e.ID)
	return e
}

// parseIndex reads `git ls-files -z -v --stage --debug`: "TAG MODE ID STAGE\tPATH\0", then indented lines
// of file times and size. Unmerged entries are left out, as `git status` reports them all.
func parseIndex(out string) (entries []indexEntry, err error) {
	for out != "" {
		header, rest, _ := strings.Cut(out, "\x00")
		details := rest
		for strings.HasPrefix(rest, " ") {
			_, rest, _ = strings.Cut(rest, "\n")
		}
		details = details[:len(details)-len(rest)]
		description, path, _ := strings.Cut(header, "\t")
		fields := strings.Fields(description)
		if len(fields) != 4 || path == "" {
			return nil, fmt.Errorf("cannot read this line of `git ls-files`: %.80q", header)
		}
		hash := fnv.New64a()
		hash.Write([]byte(out[:len(out)-len(rest)]))
		entry := indexEntry{File: File{Path: path, Mode: parseMode(fields[1]), ID: fields[2]}, hash: hash.Sum64()}
		entry.Assumed, entry.Skipped = fields[0] == "h", strings.EqualFold(fields[0], "s")
		_, size, _ := strings.Cut(details, "size: ")
		size, _, _ = strings.Cut(size, "\t")
		entry.size, _ = strconv.ParseInt(size, 10, 64) // without it the file is watched
		if fields[3] == "0" {
			entries = append(entries, entry)
		}
		out = rest
	}
	return entries, nil
}

func parseMode(text string) Mode {
	mode, _ := strconv.ParseUint(text, 8, 32) // git wrote it; 0 stands for no file
	return Mode(mode)
}
