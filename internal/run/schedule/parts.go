package schedule

import "slices"

// Part is jobs that must share a workspace, and the labels that they ask of a worker.
type Part struct {
	Jobs   []*Planned
	Labels []string
}

// Whole keeps a stage together, with the labels of all the run's checks: every stage
// must then go the same way, to find the last one's outputs.
func (r *Run) Whole(stage []*Planned) Part {
	part := Part{Jobs: stage}
	for _, job := range r.Jobs {
		part.Labels = append(part.Labels, job.Check.RunsOn...)
	}
	return part
}

// Divide groups the jobs that `needs` joins, each group in the plan's order.
func Divide(stage []*Planned) []Part {
	groups := map[string]int{}
	for i, job := range stage {
		groups[job.Name] = i
		for _, need := range job.Check.Needs {
			joined, inStage := groups[need]
			for name, group := range groups {
				if inStage && group == joined {
					groups[name] = i
				}
			}
		}
	}
	parts := make([]Part, len(stage))
	for _, job := range stage {
		part := &parts[groups[job.Name]]
		part.Jobs, part.Labels = append(part.Jobs, job), append(part.Labels, job.Check.RunsOn...)
	}
	return slices.DeleteFunc(parts, func(part Part) bool { return len(part.Jobs) == 0 })
}

// TiedHere names a job that only the daemon's machine can run, or returns "".
func (p Part) TiedHere() string {
	for _, job := range p.Jobs {
		if job.Check.Plugin != nil || job.Check.Workflow != nil || job.Check.Includes {
			return job.Name
		}
	}
	return ""
}
