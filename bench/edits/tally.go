package main

import (
	"fmt"
	"slices"
	"time"
)

// tally prints the rows of one work as they come, and sums them up.
type tally struct {
	rows      []row
	differing []string
}

func (r result) describe() string {
	units := fmt.Sprintf("%d ran, %d reused", r.ran, r.reused)
	switch {
	case r.cachedChecks > 0 && r.ran+r.reused == 0:
		units = fmt.Sprintf("%d cached whole", r.cachedChecks)
	case r.ran+r.reused == 0:
		units = "no units"
	}
	return fmt.Sprintf("%.2fs %s (%s; then learning %.1fs, CPU %.1fs)",
		r.took.Seconds(), r.verdict, units, r.learning.Seconds(), r.learningCPU.Seconds())
}

func (t *tally) add(r row) {
	t.rows = append(t.rows, r)
	line := fmt.Sprintf("  %s | actiond %s", r.title, r.ours.describe())
	for i, theirs := range r.theirs {
		line += fmt.Sprintf(" | %s %.2fs %s %.2fx", r.others[i].name, theirs.took.Seconds(), theirs.verdict, r.ratio(i))
		if theirs.verdict != r.theirs[0].verdict {
			line += " (this peer's verdict differs)"
		}
	}
	if r.differs() {
		line += " | VERDICTS DIFFER"
		t.differing = append(t.differing,
			fmt.Sprintf("%s: actiond %s, %s %s", r.title, r.ours.verdict, r.others[0].name, r.theirs[0].verdict))
	}
	fmt.Println(line)
}

func (r row) ratio(other int) float64 { return r.ours.took.Seconds() / r.theirs[other].took.Seconds() }

func (t *tally) print() {
	if len(t.rows) == 0 {
		return
	}
	var sum result
	verdicts := map[string]int{}
	for _, r := range t.rows {
		verdicts[r.theirs[0].verdict]++
		sum.took += r.ours.took
		sum.learning += r.ours.learning
		sum.learningCPU += r.ours.learningCPU
		sum.ran += r.ours.ran
		sum.reused += r.ours.reused
		sum.cachedChecks += r.ours.cachedChecks
	}
	fmt.Printf("  total of %d: %d passed, %d failed, %d timed out; %d verdicts differ\n",
		len(t.rows), verdicts[passed], verdicts[failed], verdicts[timedOut], len(t.differing))
	fmt.Printf("    %-10s %8.2fs   %d units ran, %d were reused; %d checks were cached whole\n",
		"actiond", sum.took.Seconds(), sum.ran, sum.reused, sum.cachedChecks)
	for i, other := range t.rows[0].others {
		var total time.Duration
		var ratios []float64
		for _, r := range t.rows {
			total, ratios = total+r.theirs[i].took, append(ratios, r.ratio(i))
		}
		slices.Sort(ratios)
		median := (ratios[(len(ratios)-1)/2] + ratios[len(ratios)/2]) / 2
		fmt.Printf("    %-10s %8.2fs   ratio of totals %.3fx, median %.3fx, worst %.3fx\n",
			other.name, total.Seconds(), sum.took.Seconds()/total.Seconds(), median, slices.Max(ratios))
	}
	fmt.Printf("    %-10s %8.2fs   CPU %.2fs, with cleaning; in neither side's time\n",
		"learning", sum.learning.Seconds(), sum.learningCPU.Seconds())
}
