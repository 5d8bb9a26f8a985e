package frame

import "bytes"

// gitlab reads GitLab Runner logs. The verdict comes last, after the clean-up,
// and is about the last command of the job's script.
type gitlab struct {
	seen     bool
	inScript bool
	suspect  *Step // the last step that could have failed the job
}

func (g *gitlab) read(f *Framer, raw, text []byte) Role {
	switch {
	case starts(text, "Running with gitlab-runner"):
		*g = gitlab{seen: true}
		f.step.Chore = true
		return Chrome
	case starts(text, "ERROR: Job failed"):
		return g.readFailure(f, text)
	case string(text) == "Job succeeded":
		f.ending = Passed
		return Chrome
	case !g.seen:
		return Output
	case starts(text, "section_"):
		return Chrome
	case starts(text, `Executing "step_`), starts(text, `Executing "build_script`):
		f.open(nil)
		g.inScript, g.suspect = true, f.step
		return Chrome
	case starts(text, "Running after_script"), starts(text, "Uploading artifacts for "),
		starts(text, "Saving cache for "), starts(text, "Cleaning up "):
		if g.suspect == nil {
			g.suspect = f.step
		}
		g.inScript = false
		f.open(nil)
		if chore, ok := bytes.CutSuffix(text, []byte(" for successful job")); ok {
			g.suspect.Ending, f.step.Chore = Passed, true
			g.suspect = f.step
			f.step.Name = string(chore)
		}
		return Chrome
	case g.inScript && starts(text, "$ ") && (holds(raw, "[32;1m$ ") || g.suspect.Command == ""):
		f.pass()
		f.open(bytes.TrimSuffix(text[2:], []byte(" # collapsed multi-line command")))
		g.suspect = f.step
		return Command
	}
	return Output
}

func (g *gitlab) readFailure(f *Framer, text []byte) Role {
	code := max(numberAfter(text, "exit code "), numberAfter(text, "exit status "))
	if code < 0 || holds(text, "(system failure)") {
		// The runner names a cause of its own.
		f.fail(f.step, 0)
		return Output
	}
	if g.suspect != nil {
		f.step = g.suspect
	}
	f.fail(f.step, code)
	return Exit
}
