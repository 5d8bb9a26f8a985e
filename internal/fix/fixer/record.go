package fixer

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"actiond/internal/fix/guard"
	"actiond/internal/logs/redact"
	"actiond/internal/run/journal"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

// The most that a record keeps of what failed. Its runs have the rest.
const (
	recordedDiagnoses  = 10
	recordedSignatures = 3 // of each
)

// Record is what is kept of a fix of a working tree. One that has not ended, and is not held, was cut off.
type Record struct {
	Ref         string        `json:"ref,omitempty"`
	Step        string        `json:"step,omitempty"` // the latest
	Result      Result        `json:"result"`         // so far
	Guard       *guard.Report `json:"guard,omitempty"`
	Ended       time.Time     `json:"ended,omitzero"`
	Error       string        `json:"error,omitempty"`
	Interrupted bool          `json:"interrupted,omitempty"`
}

// Records returns the journal of the fixes of working trees.
func Records(state home.Dir) journal.Journal[Record] { return journal.Of[Record](state, "fixes") }

// recorder keeps a fix's record up to date. A fix does not fail for want of one.
type recorder struct {
	journal journal.Journal[Record]
	entry   journal.Entry[Record]
	secrets redact.Secrets
	release func() // nil if nothing can be recorded
}

func startRecord(state home.Dir, where git.Location, env environ.Env) *recorder {
	r := &recorder{
		journal: Records(state), entry: journal.NewEntry(where, Record{}),
		secrets: redact.NewSecrets(redact.SecretValues(env)),
	}
	r.release, _ = r.journal.Hold(r.entry.ID)
	r.step("checking the working tree", Result{})
	return r
}

// startsFrom notes the ordinary run that came first.
func (r *recorder) startsFrom(runID, ref string) {
	r.entry.Record.Result.RunID, r.entry.Record.Ref = runID, ref
}

func (r *recorder) step(step string, soFar Result) {
	r.entry.Record.Step = step
	r.save(soFar)
}

func (r *recorder) end(ctx context.Context, result Result, err error) {
	record := &r.entry.Record
	if record.Ended = time.Now(); err != nil {
		record.Error, record.Interrupted = err.Error(), ctx.Err() != nil && result.Outcome != Fixed
	}
	if r.save(result); r.release != nil {
		r.release()
	}
}

func (r *recorder) save(result Result) {
	record := &r.entry.Record
	result.RunID = record.Result.RunID
	record.Result, record.Guard = result.abridged(), result.guard
	_ = r.journal.Write(r.entry, r.secrets)
}

// abridged keeps only the diagnoses of what failed at first, without their logs.
func (r Result) abridged() Result {
	r.Before, r.Proof = r.Before.abridged(recordedDiagnoses), r.Proof.abridged(0)
	r.Files, r.Rounds = nil, slices.Clone(r.Rounds)
	for i, round := range r.Rounds {
		r.Rounds[i].Proof = round.Proof.abridged(0)
	}
	if r.Opinion != nil {
		r.Opinion = new(*r.Opinion)
		r.Opinion.Proof = r.Opinion.Proof.abridged(0)
	}
	return r
}

func (p *Proof) abridged(diagnoses int) *Proof {
	if p == nil {
		return nil
	}
	short := *p
	short.Checks = slices.Clone(p.Checks)
	for i, c := range p.Checks {
		if short.Checks[i].Diagnosis = nil; c.Diagnosis == nil {
			continue
		}
		short.Checks[i].Reason = c.cause()
		if diagnoses--; diagnoses >= 0 {
			kept := *c.Diagnosis
			kept.LogExcerpt, kept.ExcerptLines, kept.SuspectFiles = "", nil, nil
			kept.Signatures = kept.Signatures[:min(len(kept.Signatures), recordedSignatures)]
			short.Checks[i].Diagnosis = &kept
		}
	}
	return &short
}

// RecordedPatch returns whole lines, masked, from the start of a patch that a record names.
func RecordedPatch(state home.Dir, patch string, limit int) (text string, isCut bool, _ error) {
	file, err := os.Open(state.Path(patchFolder, filepath.Base(patch)))
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if isCut = len(content) > limit; isCut {
		content = content[:bytes.LastIndexByte(content, '\n')+1]
	}
	return redact.String(string(content)), isCut, err
}
