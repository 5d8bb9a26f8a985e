package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"time"
)

// diagnoseLogs reads real CI logs from beside the checkout.
func diagnoseLogs(l *lab) {
	const size = 50e6
	paths := mustGet(filepath.Glob("../shared/corpus/logs/*/*.fail.log.gz"))
	if len(paths) == 0 {
		fmt.Println("  (../shared/corpus is not beside the checkout)")
		return
	}
	var joined []byte
	var small []string
	// Shuffled, the first 50 MB hold every CI system.
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(paths), reflect.Swapper(paths)) //nolint:gosec // the same order each time
	for i, path := range paths {
		log := gunzip(path)
		if len(log) >= 80e3 && len(log) <= 120e3 {
			small = append(small, filepath.Join(l.root, fmt.Sprint(i, ".log")))
			l.write(small[len(small)-1], string(log))
		}
		joined = append(joined, log[:min(len(log), size-len(joined))]...)
	}
	l.smallLogs(small)
	l.largeLog(joined, 1, max(3, l.runs/4))
	l.largeLog(joined, 10, 3)
}

func gunzip(path string) []byte {
	packed := bytes.NewReader(mustGet(os.ReadFile(path)))
	return mustGet(io.ReadAll(mustGet(gzip.NewReader(packed))))
}

func (l *lab) diagnose(path string) []string {
	return []string{l.program, "diagnose", "--no-ledger", path}
}

func (l *lab) smallLogs(paths []string) {
	var version []time.Duration
	times := make([][]time.Duration, len(paths))
	for range max(3, l.runs/4) {
		for i, path := range paths {
			version = append(version, l.timeRun(l.root, l.program, "version"))
			times[i] = append(times[i], l.timeRun(l.root, l.diagnose(path)...))
		}
	}
	medians := make([]float64, len(paths))
	for i := range paths {
		medians[i] = median(times[i])
	}
	slices.Sort(medians)
	start := median(version)
	fmt.Printf("  %d logs of 80 to 120 kB\n    %-28s %8.1f ms\n", len(paths), "actiond version", start)
	fmt.Printf("    %-28s %8.1f ms   %.2fx\n", "diagnose, the middle log", medians[len(medians)/2], medians[len(medians)/2]/start)
	fmt.Printf("    %-28s %8.1f ms   %.2fx\n", "diagnose, the slowest log", slices.Max(medians), slices.Max(medians)/start)
}

func (l *lab) largeLog(content []byte, copies, runs int) {
	file := mustGet(os.Create(filepath.Join(l.root, "large.log")))
	for range copies {
		mustGet(file.Write(content))
	}
	must(file.Close())
	l.compare(fmt.Sprintf("%d MB of logs, joined", copies*len(content)/1e6), runs,
		contender{name: "actiond diagnose", dir: l.root, argv: l.diagnose(file.Name()), expect: "✗"},
		contender{name: "grep -aciE", dir: l.root, argv: []string{"env", "LC_ALL=C", "grep", "-aciE", "error|fail|exception|panic", file.Name()}},
	)
	// A child's own rusage starts from this process's size, so a small program in between has to measure it.
	if !isInstalled("time") {
		fmt.Println("    (peak memory needs GNU time)")
		return
	}
	out := l.run(l.root, append([]string{"time", "-f", "peak %M kB"}, l.diagnose(file.Name())...)...)
	fmt.Printf("    peak memory: %.0f MB\n", number(regexp.MustCompile(`peak (\d+) kB`).FindStringSubmatch(out)[1])*1024/1e6)
}
