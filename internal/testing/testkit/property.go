package testkit

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// Property checks a property on the same cases in every run. -rapid.seed=N tries others.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if err := fixSeed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}

var fixSeed = sync.OnceValue(func() error {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		return seed.Set("1")
	}
	return nil
})
