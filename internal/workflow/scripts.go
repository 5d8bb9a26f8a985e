package workflow

import "github.com/rhysd/actionlint"

// Script is the text of one `run` step, with its expressions as they are written.
type Script struct{ Dir, Run string }

// Scripts lists the job's `run` steps.
func (p *Plan) Scripts() (scripts []Script) {
	for _, step := range p.job.Steps {
		if run, ok := step.Exec.(*actionlint.ExecRun); ok && run.Run != nil {
			script := Script{Run: run.Run.Value}
			if run.WorkingDirectory != nil {
				script.Dir = run.WorkingDirectory.Value
			} else if defaults := p.job.Defaults; defaults != nil && defaults.Run != nil && defaults.Run.WorkingDirectory != nil {
				script.Dir = defaults.Run.WorkingDirectory.Value
			}
			scripts = append(scripts, script)
		}
	}
	return scripts
}
