package simulator_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/connectors/jira/simulator"
)

// Each recorded request is sent again, with this site's ids. The reply must have the recorded status, and each recorded
// member with its type.
func TestPlanningRepliesAgreeWithTheCassettes(t *testing.T) {
	const agile = "/rest/agile/1.0/"
	for file, path := range map[string]string{
		"board-board-recorded.cloud": agile + "board/1", "board-board-recorded.datacenter": agile + "board/1",
		"board-boards-recorded.cloud": agile + "board", "board-boards-recorded.datacenter": agile + "board",
		"sprint-close-recorded.cloud": agile + "sprint/12", "sprint-start-recorded.cloud": agile + "sprint/13",
		"sprint-create-recorded.cloud": agile + "sprint", "sprint-create-undated-recorded.cloud": agile + "sprint",
		"sprint-sprint-active-recorded.cloud": agile + "sprint/12", "sprint-start-undated-recorded.cloud": agile + "sprint/14",
		"sprint-sprint-recorded.cloud": agile + "sprint/14", "sprint-sprint-recorded.datacenter": agile + "sprint/14",
		"sprint-sprints-recorded.cloud": agile + "board/1/sprint", "sprint-sprints-recorded.datacenter": agile + "board/1/sprint",
		"sprint-sprints-active-recorded.cloud": agile + "board/1/sprint",
		"issue-watch-recorded.datacenter":      "issue/ENG-1/watchers", "issue-unwatch-recorded.datacenter": "issue/ENG-1/watchers?username=alex",
		"project-versions-recorded.datacenter": "project/ENG/versions", "project-versions-empty.cloud": "project/OPS/versions",
	} {
		t.Run(file, func(t *testing.T) {
			cassette := decode[struct {
				Interactions []struct {
					Request  struct{ Method, Body string }
					Response struct {
						Status int
						Body   string
					}
				}
			}](check(os.ReadFile(dataPath(t, "cassettes/"+file+".json"))))
			last, c := cassette.Interactions[len(cassette.Interactions)-1], cloud(t)
			if strings.HasSuffix(file, "datacenter") {
				c = dataCenter(t)
			}
			c.PutVersion("ENG", simulator.Version{Name: "2.3", Description: "First"})
			if strings.HasPrefix(file, "sprint-start") {
				c.SetSprintState(12, "closed")
				c.do(200, `POST %ssprint/13 {"startDate":"2026-08-17T09:00:00Z","endDate":"2026-08-31T09:00:00Z","goal":"G"}`, agile)
			}
			body := strings.NewReplacer(`"originBoardId":3`, `"originBoardId":1`, `"ada"`, `"alex"`).Replace(last.Request.Body)
			a := c.do(last.Response.Status, "%s %s %s", last.Request.Method, path, body)
			var recorded, simulated any
			_, _ = json.Unmarshal([]byte(last.Response.Body), &recorded), json.Unmarshal(a.Body.Bytes(), &simulated) // no body is nil
			want, got := map[string]reflect.Type{}, map[string]reflect.Type{}
			shape(recorded, "", want)
			shape(simulated, "", got)
			for _, member := range slices.Sorted(maps.Keys(want)) {
				if got[member] != want[member] {
					t.Errorf("%s is %v, and %v in the recording", member, got[member], want[member])
				}
			}
			if !strings.Contains(file, "sprints") && len(got) != len(want) {
				t.Errorf("the members are %v, and %v in the recording", got, want)
			}
		})
	}
}

func TestASprintOnlyMovesForward(t *testing.T) {
	onBoth(t, func(c client) {
		const sprint, dates = "POST /rest/agile/1.0/sprint/", `,"startDate":"2026-08-17T09:00:00Z","endDate":"2026-08-31T09:00:00Z"`
		c.do(400, sprint+`13 {"state":"closed"}`)
		c.do(400, sprint+`12 {"state":"future"}`)
		c.do(400, sprint+`13 {"state":"active"%s}`, dates)
		c.do(200, sprint+`12 {"state":"closed"}`).has("state=closed")
		c.do(200, sprint+`12 {"state":"active"}`).has("state=closed")
		c.do(400, sprint+`13 {"state":"active"}`)
		c.do(200, sprint+`13 {"state":"active"%s}`, dates).has("state=active")
	})
}

func TestRanksFollowAListThatIsMovedTheSameWay(t *testing.T) {
	c, random := cloud(t), rand.New(rand.NewPCG(1, 0))
	want := c.Ranked("ENG")
	for range 200 {
		key := want[random.IntN(len(want))]
		want = slices.DeleteFunc(want, func(other string) bool { return other == key })
		at, side := random.IntN(len(want)), random.IntN(2)
		c.do(204, `PUT /rest/agile/1.0/issue/rank {"issues":[%q],"rank%sIssue":%q}`, key, []string{"Before", "After"}[side], want[at])
		want = slices.Insert(want, at+side, key)
		equal(t, "the order", fmt.Sprint(c.Ranked("ENG")), fmt.Sprint(want))
	}
}
