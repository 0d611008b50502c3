package web_test

import (
	"strings"
	"testing"
)

func TestThePageNamesEachPlansSiteAndFiltersByIt(t *testing.T) {
	t.Parallel()
	u, main := heldUser(t)
	lab := addLab(t, u)
	set := u.Stdin("[{operation: comment.add, key: ENG-1, input: {text: Hi}}, {operation: comment.add, key: ENG-1, site: lab, input: {text: Hi}}]").
		OK("plan", "-").Result()
	onMain, onLab := string(set.Steps[0].PlanID), string(set.Steps[1].PlanID)

	s := startAtTerminal(t, u)
	for path, wants := range map[string][]string{
		"/view/plans":                       {"Site: jira", "Site: lab", `name="site"`},
		"/view/plans?sets=yes":              {"Site: several"},
		"/view/plans/" + string(set.PlanID): {main.URL + ":", lab.URL + ":"},
		"/view/inbox":                       {main.URL + ":", lab.URL + ":"},
	} {
		for _, want := range wants {
			if body := s.send(path, nil).body; !strings.Contains(body, want) {
				t.Errorf("%s lacks %q:\n%s", path, want, body)
			}
		}
	}
	if body := s.send("/view/plans?site=lab", nil).body; !strings.Contains(body, onLab) || strings.Contains(body, onMain) {
		t.Errorf("the lab's list is:\n%s", body)
	}
}
