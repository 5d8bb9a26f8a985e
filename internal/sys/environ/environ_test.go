package environ

import (
	"os/exec"
	"strings"
	"testing"
)

func TestEveryRepositoryVariableOfThisGitIsDropped(t *testing.T) {
	names, err := exec.Command("git", "rev-parse", "--local-env-vars").Output()
	if err != nil {
		t.Fatal(err)
	}
	env := Env{}
	for name := range strings.FieldsSeq(string(names)) {
		env[name] = "x"
	}
	if left := env.Detached(); len(env) == 0 || len(left) > 0 {
		t.Errorf("left %v of %v", left, env)
	}
}
