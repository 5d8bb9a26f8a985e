package frame

import "bytes"

// readJenkins reads Jenkins console logs. A freestyle job names the step that
// failed. A pipeline reports only at its end, so all its steps stay in question.
func readJenkins(f *Framer, text []byte) Role {
	switch {
	case starts(text, "[Pipeline] "):
		if stage, ok := bytes.CutPrefix(text, []byte("[Pipeline] { (")); ok {
			f.open(nil)
			f.step.Name = string(bytes.TrimSuffix(stage, []byte(")")))
		}
		return Chrome
	case text[0] == '[' && starts(text[bytes.IndexByte(text, ']')+1:], " $ /bin/"):
		f.open(nil)
		return Command
	case starts(text, "Build step '") && holds(text, "marked build as failure"):
		f.step.Name = string(bytes.Split(text, []byte("'"))[1])
		f.fail(f.step, 0)
		f.closing = true
		return Exit
	case starts(text, "ERROR: script returned exit code"), string(text) == "Finished: FAILURE",
		string(text) == "Finished: UNSTABLE", string(text) == "Finished: ABORTED":
		f.ending = Failed
		return Exit
	case string(text) == "Finished: SUCCESS":
		f.ending = Passed
		return Chrome
	}
	return Output
}
