package frame

import "bytes"

// travis reads Travis CI logs, which report the exit code of each script command.
type travis struct {
	seen    bool
	quoting bool // inside the report on a command of several lines
}

func (t *travis) read(f *Framer, raw, text []byte) Role {
	switch {
	case starts(text, "travis_"):
		t.seen, t.quoting = true, false
		return Chrome
	case starts(text, "$ ") && holds(raw, "travis_time:start"):
		f.open(text[2:])
		t.seen = true
		return Command
	case starts(text, `The command "`):
		return t.readExit(f, text)
	case starts(text, "Done. Your build exited with "):
		if numberAfter(text, "with ") == 0 {
			f.ending = Passed
		} else {
			f.ending = Failed
		}
		return Chrome
	case starts(text, "Your build has been stopped."):
		f.ending = Failed
		return Chrome
	case starts(text, "No output has been received in the last"), starts(text, "The job exceeded the maximum"):
		f.fail(f.step, 0)
	case t.quoting:
		return t.readExit(f, text)
	}
	return Output
}

func (t *travis) readExit(f *Framer, text []byte) Role {
	code := numberAfter(text, " exited with ")
	if code < 0 {
		if t.quoting = t.quoting || t.seen && !holds(text, `" failed`); t.quoting {
			return Chrome
		}
		return Output // an attempt that will be repeated
	}
	t.quoting = false
	if f.step.Command == "" {
		command := bytes.TrimPrefix(text, []byte(`The command "`))
		f.step.Command = string(command[:max(0, bytes.LastIndexByte(command, '"'))])
	}
	if code == 0 {
		f.pass()
		f.open(nil)
		return Chrome
	}
	f.fail(f.step, code)
	f.closing = true
	return Exit
}
