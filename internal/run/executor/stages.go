package executor

import (
	"slices"

	"actiond/internal/core/check"
)

// awaitStage waits for the jobs of earlier stages and, in the last, for those before it there.
func (x *execution) awaitStage(job Item) bool {
	isBefore := true
	for _, other := range x.Jobs {
		isBefore = isBefore && other.ID != job.ID
		own, others := x.stages[job.Check.Name], x.stages[other.Check.Name]
		if (others < own || others == check.Last && own == check.Last && isBefore) &&
			!await(job.Ctx, x.ends[other.Check.Name].done) {
			return false
		}
	}
	return true
}

// stagesOf gives way to `needs`: a check is no later than one that needs it. The jobs come each after its needs.
func stagesOf(jobs []Item) map[string]check.Stage {
	stages := map[string]check.Stage{}
	for _, job := range jobs {
		stages[job.Check.Name] = job.Check.Stage
	}
	for _, job := range slices.Backward(jobs) {
		for _, need := range job.Check.Needs {
			stages[need] = min(stages[need], stages[job.Check.Name])
		}
	}
	return stages
}
