package main

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"
)

// clockTick is the unit of times in /proc.
const clockTick = 10 * time.Millisecond

type process struct {
	parent int
	cpu    time.Duration // with that of the children it has waited for
}

// treeCPU is the processor time of a process and its descendants, living or dead. It is 0 without /proc.
func treeCPU(root int) (total time.Duration) {
	entries, _ := os.ReadDir("/proc")
	processes := map[int]process{}
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if p, isAlive := readProcess(pid); isAlive {
			processes[pid] = p
		}
	}
	for pid, p := range processes {
		for pid != root && pid != 0 {
			pid = processes[pid].parent
		}
		if pid != 0 {
			total += p.cpu
		}
	}
	return total
}

func readProcess(pid int) (p process, isAlive bool) {
	const parentField, firstTime, lastTime = 1, 11, 14 // counted from after the name
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= lastTime || fields[0] == "Z" {
		return p, false
	}
	p.parent, _ = strconv.Atoi(fields[parentField])
	for _, field := range fields[firstTime : lastTime+1] {
		ticks, _ := strconv.Atoi(field)
		p.cpu += time.Duration(ticks) * clockTick
	}
	return p, true
}
