package evidence

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"actiond/internal/sys/disk"
)

// Machine puts what one worker has seen into words that hold on others: files outside the tree go by their content,
// and the places that differ between workers by their roles. The zero value changes nothing.
type Machine struct{ places []place }

type place struct{ path, role string }

// NewMachine takes a worker's places, by their roles.
func NewMachine(paths map[string]string) (m Machine) {
	for _, role := range slices.Sorted(maps.Keys(paths)) {
		if path := paths[role]; len(path) > len("/") {
			m.places = append(m.places, place{disk.Resolved(path), "/\x01" + role}, place{path, "/\x01" + role})
		}
	}
	return m
}

// IsShared reports whether other machines read what this one has seen.
func (m Machine) IsShared() bool { return len(m.places) > 0 }

// innermostFirst orders the places, of which one may lie in another.
func (m Machine) innermostFirst() []place {
	return slices.SortedStableFunc(slices.Values(m.places), func(a, b place) int { return cmp.Compare(len(b.path), len(a.path)) })
}

// Neutral returns a text with roles for the places that it names.
func (m Machine) Neutral(text string) string {
	for _, p := range m.innermostFirst() {
		text = strings.ReplaceAll(text, p.path, p.role)
	}
	return text
}

// Export returns facts as other machines can judge them. One that no longer holds here holds nowhere.
func (m Machine) Export(facts []Fact) []Fact {
	if !m.IsShared() {
		return facts
	}
	facts, places := slices.Clone(facts), m.innermostFirst()
	for i, fact := range facts {
		if fact.isOutside() && (fact.Aspect == Content || fact.Aspect == Bytes) {
			stamp := disk.LinkStampOf(fact.Path)
			if outsideValue(fact.Path, stamp, fact.Aspect) == fact.Value {
				facts[i].Aspect, facts[i].Value = Copy, outsideValue(fact.Path, stamp, Copy)
			}
		}
		if at := slices.IndexFunc(places, func(p place) bool { return disk.Within(fact.Path, p.path) }); at >= 0 {
			facts[i].Path = places[at].role + fact.Path[len(places[at].path):]
		}
	}
	return Sorted(facts)
}

// Import has exported facts be about this machine's places.
func (m Machine) Import(facts []Fact) {
	for i, fact := range facts {
		if at := slices.IndexFunc(m.places, func(p place) bool { return disk.Within(fact.Path, p.role) }); at >= 0 {
			facts[i].Path = m.places[at].path + fact.Path[len(m.places[at].role):]
		}
	}
}
