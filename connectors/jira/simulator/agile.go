package simulator

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// planning is the part of a site that writes change, and that belongs to no issue's fields. The site's lock guards it,
// and the catalog's sprints and versions.
type planning struct {
	boards         []Board
	sprintDetails  map[int]sprintDetails
	versionDetails map[string]Version
	watchers       map[int][]*User
}

func (s *Site) startPlanning() {
	s.planning = planning{
		boards: slices.Clone(s.options.Setup.Boards), sprintDetails: map[int]sprintDetails{},
		versionDetails: map[string]Version{}, watchers: map[int][]*User{},
	}
	if len(s.boards) > 0 {
		s.fieldByID[rankID] = rankField()
		s.fields = append(s.fields, s.fieldByID[rankID])
	}
}

func (c *call) agileURL(kind string, id int) string {
	return c.origin + "/rest/agile/1.0/" + kind + "/" + itoa(id)
}

func (c *call) visibleBoards() []Board {
	return filter(c.boards, func(b Board) bool { return c.caller.sees(c.mustProject(b.Project)) })
}

func (b Board) kind() string {
	if b.Kanban {
		return "kanban"
	}
	return "scrum"
}

func (c *call) boardJSON(b Board) object {
	out := object{"id": b.ID, "self": c.agileURL("board", b.ID), "name": b.Name, "type": b.kind()}
	if p := c.mustProject(b.Project); c.cloud {
		name := p.Name + " (" + p.Key + ")"
		out["isPrivate"], out["location"] = false, object{
			"projectId": atoi(p.id), "projectKey": p.Key, "projectName": p.Name, "projectTypeKey": "software",
			"name": name, "displayName": name, "avatarURI": c.origin + "/secure/avatar.png",
		}
	}
	return out
}

func (c *call) getBoards() (reply, error) {
	p, err := c.projectInQuery("projectKeyOrId")
	if err != nil {
		return reply{}, badRequest(err.Error())
	}
	kinds := c.list("type")
	boards := filter(c.visibleBoards(), func(b Board) bool {
		return (p == nil || b.Project == p.Key) && (len(kinds) == 0 || slices.Contains(kinds, b.kind())) && containsFold(b.Name, c.query.Get("name"))
	})
	return ok(valuesPage(c.window(50, 50), boards, c.boardJSON))
}

func (c *call) board() (Board, error) {
	b := find(c.visibleBoards(), func(b Board) bool { return b.ID == atoi(c.args[0]) })
	if b.ID == 0 {
		return b, notFound("The requested board does not exist, or you cannot view it.")
	}
	return b, nil
}

func (c *call) getBoard() (reply, error) {
	b, err := c.board()
	if err != nil {
		return reply{}, err
	}
	return ok(c.boardJSON(b))
}

func (c *call) getSprints() (reply, error) {
	b, err := c.board()
	if err != nil {
		return reply{}, err
	}
	if b.Kanban && c.assumes(KanbanRefusesSprints) {
		return reply{}, badRequest("The board does not support sprints.")
	}
	states := c.list("state")
	sprints := filter(c.sprintsOf(b.ID), func(sp sprint) bool { return len(states) == 0 || slices.Contains(states, sp.State) })
	page := valuesPage(c.window(50, 50), sprints, c.sprintJSON)
	if !c.cloud {
		delete(page, "total")
	}
	return ok(page)
}

func noSprint() error { return notFound("The sprint does not exist, or you cannot view it.") }

func (c *call) getSprint() (reply, error) {
	sp, found := c.sprints[c.args[0]]
	if !found {
		return reply{}, noSprint()
	}
	return ok(c.sprintJSON(sp))
}

func (c *call) sprintJSON(sp sprint) object {
	out := c.datedJSON(sp)
	out["self"], out["originBoardId"] = c.agileURL("sprint", sp.ID), sp.board
	if c.cloud {
		out["createdDate"] = sampleTime().Format(agileLayout)
	} else {
		out["synced"], out["autoStartStop"] = false, false
	}
	return out
}

// sprintValueJSON is a sprint as the Sprint field holds it.
func (c *call) sprintValueJSON(sp sprint) any {
	if !c.cloud && c.assumes(SprintsAsStrings) {
		return fmt.Sprintf(
			"com.atlassian.greenhopper.service.sprint.Sprint@%x[id=%d,rapidViewId=%d,state=%s,name=%s,startDate=<null>,endDate=<null>,completeDate=<null>,sequence=%[2]d,goal=]",
			0x1f3a00+sp.ID, sp.ID, sp.board, strings.ToUpper(sp.State), sp.Name)
	}
	out := c.datedJSON(sp)
	out["boardId"] = sp.board
	return out
}

func (c *call) sprintField() *field {
	return find(c.fields, func(f *field) bool { return f.kind == sprintKind })
}

func (c *call) checkSprint(id string) error {
	if sp, found := c.sprints[id]; !found || sp.State == "closed" {
		return badField(c.sprintField().id, "Issues can be assigned only to active or future sprints.")
	}
	return nil
}

// inSprint replaces an issue's open sprint, and keeps the closed ones.
func (s *Site) inSprint(current []string, open ...string) []string {
	return append(filter(current, func(id string) bool { return s.sprints[id].State == "closed" }), open...)
}

// moveIssues moves issues to the sprint of the path, or to the backlog if it names none.
func (c *call) moveIssues(in struct{ Issues []string }) (reply, error) {
	if err := c.need(ScheduleIssues, http.StatusForbidden); err != nil {
		return reply{}, err
	}
	f := c.sprintField()
	if f == nil || len(in.Issues) == 0 || len(in.Issues) > 50 {
		return reply{}, badRequest("Give 1 to 50 issues, on a site that has sprints.")
	}
	for _, id := range c.args {
		if _, found := c.sprints[id]; !found {
			return reply{}, noSprint()
		}
		if err := c.checkSprint(id); err != nil {
			return reply{}, err
		}
	}
	var issues []*issue
	for _, key := range in.Issues {
		is, err := c.visibleIssue(key)
		if err != nil {
			return reply{}, badRequest(err.Error())
		}
		if err := c.countWrite(is); err != nil {
			return reply{}, err
		}
		issues = append(issues, is)
	}
	for _, is := range issues {
		if !c.dropped[f] {
			c.sideWrite(is, is.with(f.id, c.inSprint(is.fields[f.id], c.args...)...))
		}
		c.record(is, Write{Kind: SprintMove})
	}
	return noContent()
}

// getAgileIssue is the issue, with its sprints spelled out.
func (c *call) getAgileIssue() (reply, error) {
	is, v := c.issue, c.viewInQuery()
	fields, closed := c.fieldsJSON(is, &is.version, v), []object{}
	fields["sprint"] = nil
	if f := c.sprintField(); f != nil {
		for _, id := range is.fields[f.id] {
			if sp := c.sprints[id]; sp.State == "closed" {
				closed = append(closed, c.sprintJSON(sp))
			} else {
				fields["sprint"] = c.sprintJSON(sp)
			}
		}
	}
	fields["closedSprints"], v.fields = closed, nil
	out := c.issueJSON(is, &is.version, v)
	out["fields"] = fields
	return ok(out)
}
