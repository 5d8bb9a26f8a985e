// Command bench measures actiond beside its peers, in one run on one machine.
//
//	go run ./bench [-runs N] [SCENARIO...]
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
)

type scenario struct {
	name string
	run  func(*lab)
}

func scenarios() []scenario {
	return []scenario{
		{"small", smallRepository},
		{"large", largeRepository},
		{"go", goModule},
		{"languages", otherLanguages},
		{"memory", loudJob},
		{"records", largeRecords},
		{"diagnose", diagnoseLogs},
		{"mcp", devCycle},
		{"lgh", lghPush},
		{"stream", manyReaders},
		{"doors", everyDoor},
		{"changes", everyChange},
		{"workers", manyWorkers},
		{"shards-go", shardedPackages},
		{"shards-vitest", shardedFiles},
		{"crowd", simulatedWorkers},
		{"soak", manyJobs},
	}
}

func main() {
	runs := flag.Int("runs", 41, "timed runs of each quick command")
	program := flag.String("program", "", "the actiond to measure (default: build this checkout)")
	flag.Parse()
	var names []string
	for _, s := range scenarios() {
		names = append(names, s.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			fmt.Fprintf(os.Stderr, "unknown scenario %q; choose from %s\n", name, strings.Join(names, ", "))
			os.Exit(2)
		}
	}
	fmt.Printf("%s/%s, %d cores. Medians, with the commands of a row taking turns.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, s := range scenarios() {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), s.name) {
			continue
		}
		fmt.Printf("\n%s\n", s.name)
		if err := inLab(*program, *runs, s.run); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}
