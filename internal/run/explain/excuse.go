package explain

import (
	"fmt"
	"io"
	"os"

	"actiond/internal/core/verdict"
	"actiond/internal/logs/joblog"
)

// excuseOutside turns a failure into an error if the check has missed something that lies beside the user's checkout.
func (x *Explainer) excuseOutside(end Ending) verdict.Result {
	result := end.Result
	if result.Outcome != verdict.Failed && result.FailedSetup == "" || result.TimedOut {
		return result
	}
	missed := end.Plan.Missed(end.Check, endsOf(joblog.Path(x.host.Home.Job(end.JobID))), end.Run.Location.Root, end.Workspace)
	if missed != "" {
		result.Outcome = verdict.Error
		result.Reason = fmt.Sprintf("it needs %s, which lies outside the repository; "+
			"name it by an absolute path, or make it a submodule", missed)
	}
	return result
}

// endsOf returns the start and the end of a log, which is all of most.
func endsOf(path string) string {
	const each = 256 << 10
	file, err := os.Open(path)
	if err != nil {
		return "" // it printed nothing
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.MultiReader(io.NewSectionReader(file, 0, each), io.NewSectionReader(file, max(each, size-each), each)))
	return string(text)
}
