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
		"POST /checks/edit":     data(c.editCheck),
		"POST /checks/reset":    data(c.resetCheck),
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
		if row := rows[name]; row.history != nil || row.Source != catalog.Builtin || len(row.Overrides) > 0 {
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
	body := checkPage(name, repo, listed, c.placesOf(r.Context(), listed, repo), statistics, jobs)
	return page{title: name, section: "/checks", refresh: slowly, body: body}, cmp.Or(statisticsErr, jobsErr, err)
}

// checkPlace is a check as one repository sees it.
type checkPlace struct {
	catalog.Check
	repo history.Repo
}

// placesOf looks at the chosen repository or, for a plugin, at all. One that cannot be read is left out.
func (c *console) placesOf(ctx context.Context, listed catalog.Check, key string) (places []checkPlace) {
	repos := viewerOf(ctx).repos()
	if key != "" {
		repos = history.Repos{repos.Find(key)}
	} else if listed.Source == catalog.Builtin {
		return nil
	}
	for _, repo := range repos {
		if repo.Dir == "" || listed.Name == "" {
			continue
		}
		checks, _ := c.Catalog.Checks(ctx, repo.Dir) // its own Checks page has the error
		if i := slices.IndexFunc(checks, func(seen catalog.Check) bool { return seen.Name == listed.Name }); i >= 0 {
			places = append(places, checkPlace{checks[i], repo})
		}
	}
	return places
}

// repoIn returns the repository in a folder. One that has no runs has no key, and the folder as its label.
func repoIn(ctx context.Context, dir string) history.Repo {
	repos := viewerOf(ctx).repos()
	if i := slices.IndexFunc(repos, func(repo history.Repo) bool { return repo.Dir == dir }); i >= 0 {
		return repos[i]
	}
	return history.Repo{Label: dir}
}

func (c *console) resetCheck(r *http.Request) (outcome, error) {
	name, project := r.FormValue("name"), r.FormValue("project")
	message := name + " has no switch of its own in " + repoIn(r.Context(), project).Label + "."
	return outcome{Message: message}, c.Catalog.DropOverride(r.Context(), project, name)
}

func (c *console) toggleCheck(r *http.Request) (outcome, error) {
	name, enabled := r.FormValue("name"), r.FormValue("enabled") == "true"
	dir, err := projectDir(r.Context(), r.FormValue("repo"))
	if err == nil {
		_, err = c.Catalog.Switch(r.Context(), name, dir, enabled)
	}
	scope := scopeLabel(r.Context(), r.FormValue("repo"))
	if dir == "" {
		scope += " that have no switch of their own"
	}
	return outcome{Message: name + " is " + strings.ToLower(onOff(enabled)) + " for " + scope + "."}, err
}

func onOff(enabled bool) string {
	if enabled {
		return "On"
	}
	return "Off"
}

// samePlaces is the choice of "Runs in" that keeps a filter which the list cannot show. No key has a slash.
const samePlaces = "/"

// runsIn returns the choice of "Runs in" that a check has.
func runsIn(ctx context.Context, listed catalog.Check) string {
	switch {
	case listed.Settings.RepoFilter != "":
		return samePlaces
	case listed.Project != "":
		return cmp.Or(repoIn(ctx, listed.Project).Key, samePlaces)
	}
	return ""
}

func shellCheckOf(r *http.Request) (typed catalog.ShellCheck, err error) {
	field := func(name string) string { return strings.TrimSpace(r.FormValue(name)) }
	typed = catalog.ShellCheck{
		Name: field("name"), Run: strings.ReplaceAll(field("command"), "\r\n", "\n"), Timeout: field("timeout"),
		Triggers: strings.Fields(field("trigger")), SamePlaces: field("repo") == samePlaces,
	}
	if !typed.SamePlaces {
		typed.Dir, err = projectDir(r.Context(), r.FormValue("repo"))
	}
	return typed, err
}

func (c *console) addCheck(r *http.Request) (outcome, error) {
	typed, err := shellCheckOf(r)
	if err != nil {
		return outcome{}, err
	}
	var known []string
	for _, repo := range viewerOf(r.Context()).repos() {
		known = append(known, repo.Dir)
	}
	err = c.Catalog.Listing(api.EchoCheck(), "").AddShellCheck(r.Context(), typed, known) // the API has that name
	return outcome{Location: link("/checks/" + typed.Name)}, err
}

func (c *console) editCheck(r *http.Request) (outcome, error) {
	typed, err := shellCheckOf(r)
	if err == nil {
		err = c.Catalog.EditShellCheck(r.Context(), typed)
	}
	return outcome{Location: link("/checks/" + typed.Name)}, err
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
