package toolchain_test

import (
	"os/exec"
	"testing"

	"actiond/internal/ecosystem"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/toolchain"
)

func TestOnlyAChangeOfToolsChangesTheirIdentity(t *testing.T) {
	for change, matters := range map[string]bool{
		"echo >> bin/other":                           true,
		"rm bin/other":                                true,
		"cp bin/other first/python3":                  true,
		"echo v22 > chosen":                           true,
		"touch lib/python3.11/site-packages/added.py": true,
		"echo 3.12 > .pyenv/version":                  true,
		"echo >> tools/named":                         true,
		"echo >> tools/unnamed":                       false,
		"echo text > bin/README":                      false,
	} {
		home := t.TempDir()
		env := environ.Env{"HOME": home, "PATH": home + "/first:" + home + "/bin:relative"}
		sh := func(script string) {
			if out, err := exec.Command("sh", "-ec", `cd "$0"; `+script, home).CombinedOutput(); err != nil {
				t.Fatalf("%s: %v: %s", script, err, out)
			}
		}
		sh(`mkdir -p first bin tools .pyenv lib/python3.11/site-packages; echo v20 > chosen; echo 3.11 > .pyenv/version
			touch -t 202001010000 lib/python3.11/site-packages
			for program in bin/python3 bin/other tools/named tools/unnamed; do echo '#!/bin/sh' > $program; done
			printf '#!/bin/sh\n/bin/cat ~/chosen\n' > bin/node; chmod +x bin/* tools/*`)
		finder := toolchain.NewFinder(ecosystem.Known().Tools)
		identify := func() string {
			return finder.Find(env).Identify(t.Context(), []string{"python3", "node", "~/tools/named"})
		}
		before := identify()
		sh(change)
		if changed := identify() != before; changed != matters {
			t.Errorf("%s: changed is %v", change, changed)
		}
	}
}
