package console

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"actiond/internal/core/fault"
	"actiond/internal/door/api"
	"actiond/internal/history"
	"actiond/internal/run/catalog"
	"actiond/internal/run/plugin"
	"actiond/internal/sys/config"
)

// How many durations a row's chart and a page's chart show.
const (
	sparkBars = 30
	chartBars = 60
)

func (c *console) checkRoutes() routes {
	return routes{
		"GET /checks":           view(c.checks),
		"GET /checks/{name...}": view(c.check),
		"POST /checks/add":      data(c.addCheck),
		"POST /checks/remove":   data(c.removeCheck),
		"POST /checks/toggle":   data(c.toggleCheck),
		"POST /checks/reload":   data(c.reloadChecks),
		"POST /checks/profile":  data(c.setProfile),
	}
}

// checkRow is a check that is defined, has run, or both.
type checkRow struct {
	catalog.Check
	defined bool // here, so it can be switched here
	history *history.Series
}

type checksView struct {
	repo       string // its key; empty for the whole machine
	repos      history.Repos
	used, rest []checkRow
	statistics *history.Statistics
	profile    api.Profile
	problems   []string
}

func projectDir(ctx context.Context, key string) (string, error) {
	repo := viewerOf(ctx).repos().Find(key)
	if key != "" && repo.Dir == "" {
		return "", fault.New(fault.NotFound, "%.80q is not one repository that has runs; choose one from the list", key)
	}
	return repo.Dir, nil
}

func (c *console) checks(r *http.Request) (page, error) {
	ctx, v := r.Context(), checksView{repo: r.FormValue("repo")}
	dir, dirErr := projectDir(ctx, v.repo)
	var statisticsErr, problemsErr error
	v.statistics, statisticsErr = c.History.Statistics(ctx, v.repo, "", viewerOf(ctx).days())
	v.repos = viewerOf(ctx).repos()
	v.problems, problemsErr = c.Catalog.PluginProblems(ctx)
	profile, _ := c.Catalog.Profile() // a broken config.json is among the problems
	v.profile = api.ProfileOf(profile)
	checks, err := c.Catalog.Checks(ctx, dir)
	if err != nil { // the history outlives the folder
		v.problems = append(v.problems, err.Error())
	}
	rows := map[string]checkRow{}
	for name, history := range v.statistics.ByCheck {
		rows[name] = checkRow{Check: catalog.Check{Name: name}, history: history}
	}
	for _, listed := range checks {
		rows[listed.Name] = checkRow{Check: listed, defined: true, history: rows[listed.Name].history}
	}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		if row := rows[name]; row.history != nil || row.Source != catalog.Builtin {
			v.used = append(v.used, row)
		} else {
			v.rest = append(v.rest, row)
		}
	}
	return page{title: "Checks", section: "/checks", body: checksPage(v)}, cmp.Or(dirErr, statisticsErr, problemsErr)
}

func (c *console) check(r *http.Request) (page, error) {
	name, repo := r.PathValue("name"), r.FormValue("repo")
	if name == "" {
		return c.checks(r)
	}
	statistics, statisticsErr := c.History.Statistics(r.Context(), repo, name, viewerOf(r.Context()).days())
	jobs, jobsErr := c.History.Jobs(r.Context(), history.Filter{Repo: repo, Name: name, Limit: 20})
	listed, err := c.Catalog.Check(r.Context(), name)
	if fault.KindOf(err) == fault.NotFound && len(jobs) > 0 { // a repository's own check
		err = nil
	}
	body := checkPage(name, repo, listed, statistics, jobs)
	return page{title: name, section: "/checks", refresh: slowly, body: body}, cmp.Or(statisticsErr, jobsErr, err)
}

func (c *console) toggleCheck(r *http.Request) (outcome, error) {
	name, enabled := r.FormValue("name"), r.FormValue("enabled") == "true"
	dir, err := projectDir(r.Context(), r.FormValue("repo"))
	if err == nil {
		_, err = c.Catalog.Switch(r.Context(), name, dir, enabled)
	}
	return outcome{Message: name + " is " + strings.ToLower(onOff(enabled)) + " for " + scopeLabel(r.Context(), r.FormValue("repo")) + "."}, err
}

func onOff(enabled bool) string {
	if enabled {
		return "On"
	}
	return "Off"
}

func (c *console) addCheck(r *http.Request) (outcome, error) {
	field := func(name string) string { return strings.TrimSpace(r.FormValue(name)) }
	if field("command") == "" {
		return outcome{}, fault.New(fault.Usage, "a check needs a command")
	}
	args := plugin.ScriptInTree(strings.ReplaceAll(field("command"), "\r\n", "\n"))
	err := c.Catalog.CreatePlugin(r.Context(), field("name"), config.Plugin{
		Command: "sh", Args: args, Triggers: []string{field("trigger")}, Timeout: field("timeout"), RepoFilter: field("repo"),
	})
	return outcome{Location: link("/checks/" + field("name"))}, err
}

func (c *console) removeCheck(r *http.Request) (outcome, error) {
	return outcome{Location: "/checks"}, c.Catalog.DeletePlugin(r.Context(), r.FormValue("name"))
}

func (c *console) reloadChecks(r *http.Request) (outcome, error) {
	names, err := c.Catalog.ReloadPlugins(r.Context())
	return outcome{Message: api.ReloadOf(names).Message + "."}, err
}

func (c *console) setProfile(r *http.Request) (outcome, error) {
	profile := r.FormValue("profile")
	return outcome{Message: "The default profile is " + profile + "."}, c.Catalog.SetProfile(r.Context(), profile)
}
