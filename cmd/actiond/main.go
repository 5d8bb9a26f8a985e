// Command actiond checks a repository's exact tree, diagnoses failures and proves fixes.
package main

import (
	"os"

	"actiond/internal/cli"
)

func main() { os.Exit(cli.Main()) }
