package acceptance_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

func TestAColleaguesWatchedOrCarriedTextIsInNoFile(t *testing.T) {
	t.Parallel()
	const theirs, ours = "Quokka", "Numbat"
	var long strings.Builder
	for i := 0; long.Len() < 28_000; i++ {
		fmt.Fprintf(&long, "%s %d went to the shop. ", theirs, i)
	}
	for name, site := range map[string]jirasim.Options{"cloud": {}, "data center": {Deployment: jirasim.DataCenter}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := programtest.New(t)
			sim := u.Jira(site)
			key := sim.Add(jirasim.Seed{Project: "ENG", Summary: theirs + " sighted", Description: long.String()})

			appended := u.Plan("description.update", key, "append=## Notes\n\n"+ours)
			u.OK("apply", appended)
			if events := u.OK("audit", "export").Stdout; len(events) > 8_000 {
				t.Errorf("an append took %d bytes of events", len(events))
			}
			section := u.Plan("description.update", key, "section=Notes", "text=Later")
			u.OK("apply", section)
			u.OK("apply", string(u.OK("undo", appended, section).Result().PlanID))
			if got := sim.Issue(key).Description; strings.TrimSpace(got) != strings.TrimSpace(long.String()) {
				t.Errorf("the undo left a description of %d bytes", len(got))
			}

			for _, field := range []string{"summary", "description"} {
				stale := []string{u.Plan("comment.add", key, "text="+field), u.Plan("description.update", key, "append="+field)}
				sim.Edit(key, field, theirs+" again")
				for _, id := range stale {
					requireText(t, u.Run("apply", id).Fails(ledger.Conflict).Message, field+" has other text")
				}
			}
			u.OK("apply", u.Plan("link.add", "ENG-1", "relation=blocks", "issue="+key))
			u.OK("apply", u.Plan("status.transition", key, "status=Done"))

			// The export has what the query database holds in compressed form.
			if strings.Contains(u.OK("audit", "export").Stdout, theirs) {
				t.Error("the colleague's text is in the export")
			}
			u.OK("stop")
			if found := filesQuoting(t, u.Home, theirs); len(found) > 0 {
				t.Errorf("the colleague's text is in %q", found)
			}
			if found := filesQuoting(t, u.Home, ours); len(found) < 2 {
				t.Errorf("the plan's own text is only in %q, so this search proves nothing", found)
			}
		})
	}
}

func filesQuoting(t *testing.T, dir, text string) (found []string) {
	files := os.DirFS(dir)
	noError(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(files, path)
		if bytes.Contains(data, []byte(text)) {
			found = append(found, path)
		}
		return err
	}))
	return found
}
