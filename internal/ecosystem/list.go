// Package ecosystem lists the languages and families of tools that actiond knows, and adds up what their folders say.
package ecosystem

import (
	"sync"

	"actiond/internal/ecosystem/golang"
	"actiond/internal/ecosystem/java"
	"actiond/internal/ecosystem/makefile"
	"actiond/internal/ecosystem/node"
	"actiond/internal/ecosystem/other"
	"actiond/internal/ecosystem/python"
	"actiond/internal/ecosystem/repository"
	"actiond/internal/ecosystem/rust"
	"actiond/internal/ecosystem/spec"
)

// all is in the order of detection: each sees the projects of those before it.
var all = sync.OnceValue(func() []spec.Ecosystem {
	return []spec.Ecosystem{
		golang.Describe(),
		python.Describe(),
		node.Describe(),
		java.Describe(),
		rust.Describe(),
		makefile.Describe(),
		repository.Describe(),
		other.Describe(),
	}
})
