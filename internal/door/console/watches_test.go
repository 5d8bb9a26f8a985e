package console

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"actiond/internal/forge/actions"
	"actiond/internal/store"
)

func TestAWatchPagesThroughAllItsFailuresAndExplainsOneWithoutADiagnosis(t *testing.T) {
	r, id := newRig(t), uuid.NewString()
	const count = pageSize + 2
	must(t, r.store.Write(t.Context(), func(tx store.Tx) error {
		for number := 1; number <= count; number++ {
			found := actions.Detection{Number: number, RunURL: fmt.Sprint("https://github.example/runs/", number)}
			must(t, tx.AddDetection(t.Context(), id, number, found))
		}
		detail := fmt.Appendf(nil, `{"state": "watching", "detected": %d}`, count)
		return tx.PutWatch(t.Context(), store.Watch{ID: id, CreatedAt: time.Now(), Detail: detail})
	}))
	latest := r.shows("/watches/"+id, "?last=2", "too many runs failed", "actiond diagnose https://github.example/runs/52")
	older := r.shows("/watches/"+id+"?last=2", `"detection-1"`, `"detection-2"`)
	if shown := strings.Count(latest+older, `class="detection"`); shown != count || strings.Contains(older, "Older") {
		t.Errorf("%d of %d are shown, the last of them in %s", shown, count, older)
	}
}
