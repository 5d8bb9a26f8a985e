package java

import (
	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/report"
	"actiond/internal/logs/match"
)

const (
	mavenReader  = "maven"
	gradleReader = "gradle"
)

func readers() map[string]reading.Format {
	obstacles := []string{
		"Could not transfer artifact", "in offline mode and the artifact", "could not be resolved: ",
		"available for offline mode", "Could not GET ", "JAVA_HOME environment variable is not defined",
		"JAVA_HOME is not ", "JAVA_HOME is set to an invalid", "No compiler is provided", "invalid target release",
		"error: release version", "at org.gradle.wrapper.Download", reading.DiskFull,
	}
	return map[string]reading.Format{
		reading.Linter: {Obstacles: obstacles}, reading.Tool: {Obstacles: obstacles},
		reading.Coverage: {Obstacles: obstacles, Finish: readJaCoCo},
		reading.Unknown:  {Scans: []reading.Scan{countMavenTests}},
		mavenReader: {
			Obstacles: obstacles, Scans: []reading.Scan{countMavenTests},
			Reports: true, Finish: expectTests,
			Advice: "look at skipTests, the names of the test classes and whether this Surefire version supports your JUnit",
		},
		gradleReader: {
			Obstacles: obstacles, Reports: true, Finish: expectTests,
			Advice: "look at the test task's filters and useJUnitPlatform()",
		},
	}
}

// expectTests has silence mean that no test ran.
func expectTests(t *reading.Tally, _ reading.Ending) { t.Counted = true }

const mavenTotal = `^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$`

// countMavenTests adds up each module's total. The line of a single class ends in its time.
func countMavenTests(t *reading.Tally, line string) {
	if !reading.StartsIn(line, "[T") {
		return
	}
	if total := match.Groups(mavenTotal, line); total != nil {
		t.AddTotals(reading.Number(total[1]), reading.Number(total[2])+reading.Number(total[3]), reading.Number(total[4]))
	}
}

// readJaCoCo adds up the line counters at the top of each report.
func readJaCoCo(t *reading.Tally, end reading.Ending) {
	covered, all := 0, 0
	for _, path := range end.Artifacts {
		var totals struct {
			Counters []struct {
				Type    string `xml:"type,attr"`
				Covered int    `xml:"covered,attr"`
				Missed  int    `xml:"missed,attr"`
			} `xml:"counter"`
		}
		_ = report.DecodeXML(path, &totals) // it need not be a report
		for _, counter := range totals.Counters {
			if counter.Type == "LINE" {
				covered, all = covered+counter.Covered, all+counter.Covered+counter.Missed
			}
		}
	}
	if all > 0 {
		t.Coverage = new(100 * float64(covered) / float64(all))
	}
}
