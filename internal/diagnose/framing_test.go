package diagnose

import (
	"slices"
	"strings"
	"testing"
)

// actionsStep writes a script step as the GitHub Actions runner does.
func actionsStep(script, output string) string {
	first, _, _ := strings.Cut(script, "\n")
	return "##[group]Run " + first + "\n" + eachLine(script, "\x1b[36;1m%s\x1b[0m") + "shell: /usr/bin/bash -e {0}\n##[endgroup]\n" + output
}

func actionsLog(steps ...string) string {
	cleanup := "Post job cleanup.\n" + strings.Repeat("[command]/usr/bin/git config --unset-all failure.error\nerror: could not lock config file\n", 300)
	return "\ufeff" + eachLine("Complete job name: ci\n"+strings.Join(steps, "")+cleanup+"Cleaning up orphan processes\n", "2026-01-02T03:04:05.1234567Z %s")
}

const (
	exit1   = "##[error]Process completed with exit code 1.\n"
	noise   = "error: this one was survived\n"
	unknown = "the flux capacitor is misaligned\n"
)

func TestTheFailedStepIsFound(t *testing.T) {
	for name, c := range map[string]struct{ log, step string }{
		"GitHub script": {actionsLog(actionsStep("./prepare", noise), actionsStep("./align", unknown+exit1)), "./align"},
		"GitHub action": {actionsLog(actionsStep("./prepare", noise), "##[group]Run shop/align@v1\nwith:\n  fail-on-error: true\n##[endgroup]\n##[error]"+unknown), "shop/align@v1"},
		"GitHub group":  {actionsLog(actionsStep("./align", "##[group]Run the checks\n"+unknown+"##[endgroup]\n"+exit1)), "./align"},
		"gh run view": {
			eachLine(actionsStep("./prepare", noise), "ci\tPrepare\t2026-01-02T03:04:05.1234567Z %s") +
				eachLine(actionsStep("./align", unknown+exit1), "ci\tAlign it\t2026-01-02T03:04:05.1234567Z %s"), "Align it",
		},
		"GitLab": {
			"Running with gitlab-runner 17.0.0\nExecuting \"step_script\" stage of the job script\n\x1b[32;1m$ ./prepare\x1b[0;m\n" + noise + "\x1b[32;1m$ ./align\x1b[0;m\n" + unknown +
				"section_end:1:step_script\r\x1b[0KUploading artifacts for failed job\nERROR: No files to upload\nCleaning up project directory\nERROR: Job failed: exit code 1\n", "./align",
		},
		"GitLab upload": {
			"Running with gitlab-runner 17.0.0\nExecuting \"step_script\" stage of the job script\n\x1b[32;1m$ ./prepare\x1b[0;m\n" + noise +
				"Uploading artifacts for successful job\n" + unknown + "Cleaning up project directory\nERROR: Job failed: exit code 1\n", "Uploading artifacts",
		},
		"Travis": {
			"travis_time:start:1\r\x1b[0K$ ./prepare\n" + noise + "The command \"./prepare\" exited with 0.\ntravis_time:start:2\r\x1b[0K$ ./align\n" + unknown +
				"The command \"./align\" exited with 1.\nstore build cache\nDone. Your build exited with 1.\n", "./align",
		},
		"Jenkins": {
			"[shop] $ /bin/sh -xe /tmp/jenkins1.sh\n" + noise + "[shop] $ /bin/sh -xe /tmp/jenkins2.sh\n" + unknown +
				"Build step 'Execute shell' marked build as failure\nArchiving artifacts\nFinished: FAILURE\n", "Execute shell",
		},
	} {
		job := analyze(t, c.log, Options{})
		if len(job.Signatures) != 1 || job.Signatures[0].Text+"\n" != unknown || !slices.Equal(job.FailedSteps, []string{c.step}) {
			t.Errorf("%s: failed steps %q of %s", name, job.FailedSteps, summarize("", job))
		}
	}
}

func TestPassingLogsShowNoFailure(t *testing.T) {
	for name, log := range map[string]string{
		"empty":            "",
		"blank":            "\n \n",
		"GitHub":           actionsLog(actionsStep("./prepare", noise)),
		"problem matcher":  actionsLog(actionsStep("go test -v", "##[error]    cart_test.go:9: logged\nPASS\n")),
		"GitLab":           "Running with gitlab-runner 17.0.0\n" + noise + "Job succeeded\n",
		"Travis":           noise + "Done. Your build exited with 0.\n",
		"Jenkins":          noise + "Finished: SUCCESS\n",
		"zero counts":      "Tests run: 4, Failures: 0, Errors: 0\ntest result: ok. 4 passed; 0 failed\nFound 0 errors.\n",
		"names":            "✓ reports a failure on ECONNRESET\ntest parse::error_is_reported ... ok\nCompiling thiserror v1.0.0\ngcc -Werror -c errors.c\n",
		"warnings":         "warning: connection timed out, retrying\nnpm warn deprecated fail@1: error prone\n",
		"logged and green": "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: 1\n=== 3 passed in 0.1s ===\n",
	} {
		if job := analyze(t, log, Options{}); len(job.Signatures) > 0 || job.LogExcerpt != "" {
			t.Error(summarize(name, job))
		}
	}
}

func TestAReportOfSuccessDoesNotHideWhatFollows(t *testing.T) {
	if s := cause(t, "Job succeeded\nmain.go:3:2: undefined: total\n", Options{}); s.Text != "undefined: total" {
		t.Errorf("got %q", s.Text)
	}
}

func TestTheCauseComesBeforeNoiseAndCleanUp(t *testing.T) {
	for _, failure := range []string{"main.go:3:2: undefined: total\n", "fatal: the flux capacitor is misaligned\n"} {
		output := strings.Repeat("level=error msg=\"cache miss\"\nINFO handled an error\n", 150) + failure
		for _, log := range []string{actionsLog(actionsStep("make", output+exit1)), output + strings.Repeat("removing a temporary file\n", 600)} {
			if s := cause(t, log, Options{Failed: true}); !strings.Contains(failure, s.Text) {
				t.Errorf("got %q, want %q", s.Text, failure)
			}
		}
	}
}

func TestEchoedScriptsAndPassingTestsAreNotReported(t *testing.T) {
	log := actionsLog(actionsStep("./align ||\n  echo \"::error::timeout\"", "✓ handles a failure\n3 passed, 0 failed\n"+unknown+exit1))
	job := analyze(t, log, Options{})
	if len(job.Signatures) != 1 || job.Signatures[0].Text+"\n" != unknown || job.Signatures[0].Type != "unknown_error" {
		t.Error(summarize("", job))
	}
}

func TestASilentStepPointsAtAnEarlierFailure(t *testing.T) {
	log := actionsLog(actionsStep("go test || touch failed", "--- FAIL: TestSum (0.00s)\n"), actionsStep("test ! -e failed", exit1))
	if s := cause(t, log, Options{}); s.Test != "TestSum" {
		t.Errorf("got %q", s.Text)
	}
}

func TestTheBaselineRulesOutWhatAPassingRunPrintsToo(t *testing.T) {
	log := unknown + "fatal: cannot reach the cache after 31 ms\n"
	if s := cause(t, log, Options{Failed: true}); s.LogLine != 2 {
		t.Fatalf("without a baseline: got %q", s.Text)
	}
	if s := cause(t, log, Options{Failed: true, Baseline: strings.NewReader("fatal: cannot reach the cache after 7 ms\n")}); s.LogLine != 1 {
		t.Errorf("got %q", s.Text)
	}
}
