package catalog

import (
	"cmp"
	"slices"

	"actiond/internal/core/check"
	"actiond/internal/run/plugin"
)

// whyNot explains a listed check that a push does not run although no switch is off. It follows the word "it".
func (v inventory) whyNot(c Check) string {
	filtered := v.Set.WhyNot(v.Set.Entries[c.Name], v.tags)
	if p, isPlugin := v.Set.Find(c.Name); isPlugin {
		filtered = v.Set.WhyNot(p.Entry(), v.tags)
	}
	family := v.family(c.Name)
	switch {
	case len(family) > 0:
		var reasons []string
		for _, member := range family {
			reasons = append(reasons, v.whyNotMember(member, filtered))
		}
		return slices.Min(reasons) // none, if one member runs
	case !c.Enabled:
		return ""
	case filtered != "":
		return filtered
	case v.Suite.DetectionOff:
		return "does not run here: .actiond.yml has `detect: false`"
	case v.Project != "":
		return "does not run here: nothing in the repository calls for it"
	}
	typical := check.Check{Name: c.Name, On: plugin.Events(c.Settings.Triggers), Profiles: c.Profiles}
	if c.Settings.RefFilter != "" {
		typical.Refs = []string{c.Settings.RefFilter}
	}
	return check.Filter{Profile: v.Config.Profile}.WhyNot(typical)
}

func (v inventory) whyNotMember(c check.Check, filtered string) string {
	isOff := func(name string) bool { need := v.Suite.Find(name); return need != nil && need.Disabled }
	off := slices.IndexFunc(c.Needs, isOff)
	switch {
	case !v.Set.Allows(c):
		return ""
	case c.Disabled:
		return cmp.Or(filtered, "is disabled by .actiond.yml")
	case c.Skip != "" || c.Refusal != "":
		return "does not run here: " + cmp.Or(c.Refusal, c.Skip)
	case off >= 0:
		return "needs " + c.Needs[off] + ", which is off"
	}
	return check.Filter{Profile: v.Config.Profile}.WhyNot(c)
}
