package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"actiond/internal/forge/actions"
	fake "actiond/internal/testing/githubfake"
)

// BenchmarkFiftyFailedJobs measures the released program as a whole, with the ledger. It needs GNU time.
func BenchmarkFiftyFailedJobs(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "actiond")
	if output, err := exec.Command("go", "build", "-o", binary, "actiond/cmd/actiond").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	var output strings.Builder
	for i := 0; output.Len() < 3<<20; i++ {
		fmt.Fprintf(&output, "=== RUN   TestTable/case_%d\n    --- PASS: TestTable/case_%d (0.01s)\nok  \texample.com/widgets/internal/part%d\t0.%03ds\n", i, i, i, i%1000)
	}
	red, green := redJob("", output.String()+failedGoTest), fake.JobSpec{Conclusion: "success", Log: fake.Stamped(output.String())}
	if len(red.Log) < 5e6 {
		b.Fatalf("the log has %d bytes", len(red.Log))
	}
	var reds, greens []fake.JobSpec
	for i := range 50 {
		red.Name = fmt.Sprintf("test (%d)", i)
		green.Name = red.Name
		reds, greens = append(reds, red), append(greens, green)
	}
	server := fake.New(b)
	remote := server.Repo("acme/widgets")
	remote.AddRun(fake.Run{Conclusion: "success", Jobs: greens})
	run := remote.AddRun(fake.Run{Conclusion: "failure", Jobs: reds})
	server.SetLatency(50 * time.Millisecond)

	var peak, cpu float64
	var answer actions.Answer
	for b.Loop() {
		// Our own wait would count the memory of this process, from which the child is forked.
		command := exec.Command("/usr/bin/time", "-f", "%M %U %S", binary, "diagnose", run.URL(), "--json", "--no-daemon")
		var usage strings.Builder
		command.Env, command.Stderr = append(server.Env(), "ACTIOND_HOME="+b.TempDir()), &usage
		printed, err := command.Output()
		var kibibytes, user, system float64
		if err == nil {
			_, err = fmt.Sscan(usage.String(), &kibibytes, &user, &system)
		}
		if err != nil || json.Unmarshal(printed, &answer) != nil || len(answer.Jobs) != 1 || len(answer.Jobs[0].SameCause) != 49 {
			b.Fatalf("%v: %s%.2000s", err, usage.String(), printed)
		}
		peak, cpu = max(peak, kibibytes*1024/1e6), cpu+user+system
	}
	b.ReportMetric(peak, "peak-MB")
	b.ReportMetric(cpu/float64(b.N), "cpu-s/op")
	b.ReportMetric(float64(len(answer.Markdown)), "card-B")
}
