package console

import (
	"context"
	"fmt"
	"time"

	"actiond/internal/core/phrase"
	"actiond/internal/history"
)

// chart is a row of bars. It is drawn as SVG, whose sizes need no inline style.
type chart struct {
	label    string // says in words what the bars show
	top      string // the value of a full bar
	from, to string
	legend   string
	slots    int // the bars stand at the right of this many places
	bars     []bar
}

type bar struct {
	share float64 // of the full height
	tone  tone
	title string
}

// box is a rectangle in percentages of its picture.
type box struct{ x, y, width, height string }

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func (c chart) box(i int) box {
	const gap, least = 0.2, 0.04
	slot, height := 1/float64(c.slots), max(least, c.bars[i].share)
	return box{x: percent((float64(c.slots-len(c.bars)+i) + gap/2) * slot), y: percent(1 - height), width: percent(slot * (1 - gap)), height: percent(height)}
}

// daily draws one bar a day. of returns a day's value, its tone and its words.
func daily(ctx context.Context, label string, full float64, top string, of func(day int) (float64, tone, string)) chart {
	days := viewerOf(ctx).days()
	c := chart{label: label, top: top, from: date(ctx, days[0]), to: "today", slots: len(days)}
	for day, start := range days {
		value, tone, words := of(day)
		c.bars = append(c.bars, bar{share: value / max(full, 1), tone: tone, title: date(ctx, start) + ": " + words})
	}
	return c
}

func trendChart(ctx context.Context, counts []int) chart {
	total, most := 0, 0
	for _, count := range counts {
		total, most = total+count, max(most, count)
	}
	label := fmt.Sprintf("Seen %s in the last %d days", phrase.Count(total, "time"), history.TrendDays)
	return daily(ctx, label, float64(most), number(most)+" a day", func(day int) (float64, tone, string) {
		return float64(counts[day]), toneIf(counts[day] > 0, bad), phrase.Count(counts[day], "time")
	})
}

func passRateChart(ctx context.Context, history *history.Series) chart {
	return daily(ctx, "Pass rate by day; "+passRate(history.Tally)+" in all", 1, "100%", func(day int) (float64, tone, string) {
		tally := history.Days[day]
		ran := tally.Passed + tally.Failed
		result := toneIf(ran > 0, bad)
		if tally.Passed > 0 {
			result = good
		}
		return float64(tally.Passed) / float64(max(ran, 1)), result, fmt.Sprintf("%d of %d passed", tally.Passed, ran)
	})
}

func savedChart(ctx context.Context, history *history.Series) chart {
	var most time.Duration
	for _, tally := range history.Days {
		most = max(most, tally.Saved)
	}
	return daily(ctx, "Time saved by day; "+phrase.Duration(history.Saved)+" in all", float64(most), phrase.Duration(most), func(day int) (float64, tone, string) {
		tally := history.Days[day]
		return float64(tally.Saved), toneIf(tally.Cached > 0, busy), phrase.Duration(tally.Saved) + " saved in " + phrase.Count(tally.Cached, "job")
	})
}

func durationChart(executions []history.Execution, slots int) chart {
	executions = executions[max(0, len(executions)-slots):]
	longest, failed := time.Duration(1), 0
	for _, execution := range executions {
		longest = max(longest, execution.Duration)
	}
	c := chart{top: phrase.Duration(longest), from: "older", legend: "pale passed, solid failed", to: "latest", slots: slots}
	for _, execution := range executions {
		result := state{good, "passed"}
		if !execution.Passed {
			result, failed = state{bad, "failed"}, failed+1
		}
		title := fmt.Sprintf("%s, %s, %s", phrase.Duration(execution.Duration), result.word, ago(execution.At))
		c.bars = append(c.bars, bar{share: float64(execution.Duration) / float64(longest), tone: result.tone, title: title})
	}
	c.label = fmt.Sprintf("Durations of the last %s that it ran, of which %d failed; the longest took %s", phrase.Count(len(executions), "time"), failed, c.top)
	return c
}

func toneIf(applies bool, t tone) tone {
	if applies {
		return t
	}
	return idle
}

// passRate rounds down, so that 100% means no failure.
func passRate(tally history.Tally) string {
	if tally.Passed+tally.Failed == 0 {
		return "–"
	}
	return fmt.Sprintf("%d%%", 100*tally.Passed/(tally.Passed+tally.Failed))
}
