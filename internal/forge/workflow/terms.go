package workflow

import (
	"cmp"
	"time"
)

// defaultTimeout is GitHub's, for a job without timeout-minutes.
const defaultTimeout = 6 * time.Hour

// Terms is what a workflow's file says about how a job may end.
type Terms struct {
	Tolerated bool // by continue-on-error, so that its failure does not fail the run
	Timeout   time.Duration
}

// Terms returns the job's.
func (p *Plan) Terms() Terms {
	e := p.evaluator()
	e.contexts["matrix"] = p.matrix
	tolerated := e.holds(p.job.ContinueOnError) && len(e.unknowns) == 0
	return Terms{Tolerated: tolerated, Timeout: cmp.Or(time.Duration(e.minutes(p.job.TimeoutMinutes)*float64(time.Minute)), defaultTimeout)}
}
