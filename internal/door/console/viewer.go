package console

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"
	_ "time/tzdata" // the viewer's zone need not be installed where the service runs

	"actiond/internal/history"
	"actiond/internal/store"
)

// zoneHeader has the browser's time zone, such as Europe/Oslo.
const zoneHeader = "Actiond-Zone"

// viewer is what any part of a page may need to know. Each answer is found once for a request.
type viewer struct {
	zone  *time.Location
	days  func() history.Calendar
	repos func() history.Repos
	has   func(id string) bool // a run or job, which may have been deleted
}

type viewerKey struct{}

func (c *console) withViewer(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		zone, err := time.LoadLocation(cmp.Or(r.Header.Get(zoneHeader), "Local"))
		if err != nil {
			zone = time.Local
		}
		v := viewer{zone: zone, has: func(id string) bool { return c.History.Has(r.Context(), id) }}
		v.days = sync.OnceValue(func() history.Calendar { return history.CalendarAt(time.Now().In(zone)) })
		v.repos = sync.OnceValue(func() history.Repos {
			repos, _ := c.History.Repos(r.Context()) // the page's own queries fail too, and say why
			return repos
		})
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), viewerKey{}, v)))
	})
}

func viewerOf(ctx context.Context) viewer {
	v, _ := ctx.Value(viewerKey{}).(viewer) // every section's handlers have one
	return v
}

func repoOf(ctx context.Context, run store.Run) history.Repo {
	return viewerOf(ctx).repos().Of(run.RepoID, run.RepoName)
}

// scopeLabel names the repository with a key, or all for none.
func scopeLabel(ctx context.Context, key string) string {
	return cmp.Or(viewerOf(ctx).repos().Find(key).Label, "all repositories")
}

func date(ctx context.Context, t time.Time) string { return t.In(viewerOf(ctx).zone).Format("Jan 2") }
