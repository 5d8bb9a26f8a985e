// Command actiond checks a repository's exact tree, diagnoses failures and proves fixes.
//
// Reading the limits of its control group would cost every command 2% of its time.
//
//go:debug containermaxprocs=0
package main

import (
	"os"

	"actiond/internal/cli"
)

func main() { os.Exit(cli.Main()) }
