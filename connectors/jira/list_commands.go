package jira

import (
	"cmp"
	"context"
	"strings"

	"github.com/planledger/planledger/connectors"
	read "github.com/planledger/planledger/connectors/jira/internal/reads"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger/input"
)

// listRequest asks for any of the lists. Agents get it as one tool, since they pay for each definition in every turn.
type listRequest struct {
	What    string `json:"what"`
	Of      string `json:"of,omitempty" doc:"Issue keys, a board, or a user's name" site:"url"`
	Project string `json:"project,omitempty"`
	State   string `json:"state,omitempty" doc:"Such as closed"`
	Limit   *int   `json:"limit,omitempty"`
}

// check refuses what a list would otherwise ignore.
func (r *listRequest) check() error {
	takes := map[string]string{
		"history": "of", "watchers": "of", "boards": "project", "sprints": "of project state", "versions": "project state",
		"users": "of project",
	}
	var f faults
	what, problem := input.MatchName("what", r.What, []string{"history", "watchers", "boards", "sprints", "versions", "users"})
	r.What, r.Project = what, strings.ToUpper(strings.TrimSpace(r.Project))
	if f.matched(problem) {
		for _, given := range [][2]string{{"of", r.Of}, {"project", r.Project}, {"state", r.State}} {
			if given[1] != "" && !strings.Contains(takes[what], given[0]) {
				f.refuse(given[0], "does not apply to %s, which can take: %s", what, takes[what])
			}
		}
	}
	if r.Project != "" && !rest.IsProjectKey(r.Project) {
		f.refuse(projectField, "%.80q is not a project's key, such as ENG", r.Project)
	}
	if r.Limit != nil && (*r.Limit < 1 || *r.Limit > read.MaxIssues) {
		f.refuse("limit", "must be from 1 to %d, and not %d", read.MaxIssues, *r.Limit)
	}
	return f.Err("Correct that, and ask again.")
}

func (c *Connector) list(ctx context.Context, r listRequest, plans connectors.PlanSource) (*read.Listing, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	projects, limit := c.projects, *cmp.Or(r.Limit, new(read.DefaultLimit))
	if r.Project != "" {
		projects = []string{r.Project}
	}
	switch r.What {
	case "watchers":
		return c.Watchers(ctx, r.Of, limit)
	case "boards":
		return c.Boards(ctx, projects, limit)
	case "sprints":
		return c.Sprints(ctx, projects, strings.TrimSpace(r.Of), r.State, limit)
	case "versions":
		return c.Versions(ctx, projects, r.State, limit)
	case "users":
		return c.Users(ctx, r.Of, r.Project, limit)
	}
	list, err := c.History(ctx, strings.Fields(r.Of), limit, markerName)
	if err == nil {
		markPlans(ctx, list, plans)
	}
	return list, err
}

func listTool() connectors.Command[*Connector] {
	return connectors.ReadWithPlans(connectors.Usage{
		Tool: "jira_list", ToolDoc: "List what: history, watchers, boards, sprints, versions or users." + connectors.Untrusted,
	}, (*Connector).list, writeListing)
}

// listCommand declares the command for one list. Its request has the flags that this list takes.
func listCommand[Request any](u connectors.Usage, ask func(Request) listRequest) connectors.Command[*Connector] {
	u.Tool, u.Defaults = connectors.NoTool, map[string]int{"limit": read.DefaultLimit}
	list := func(c *Connector, ctx context.Context, flags Request, plans connectors.PlanSource) (*read.Listing, error) {
		r := ask(flags)
		r.What = u.Name
		return c.list(ctx, r, plans)
	}
	return connectors.ReadWithPlans(u, list, writeListing)
}

type limitFlag struct {
	Limit *int `json:"limit,omitempty" flag:",last" help:"list at most N"`
}

type projectFlag struct {
	Project string `json:"project,omitempty" flag:",nonempty" help:"only those of the project with this KEY; by default, of the projects that you set up"`
}

func historyCommand() connectors.Command[*Connector] {
	type request struct {
		Keys  []string `json:"keys" arg:"KEY..." site:"url"`
		Limit *int     `json:"limit,omitempty" help:"the newest N entries of each issue"`
	}
	return listCommand(connectors.Usage{
		Name: "history", Summary: "show who changed issues in Jira, with this ledger's plans marked",
		Doc:      "Gives each issue's creation, edits and comments, oldest first. Long values are cut to their start.",
		Examples: []string{"planledger jira history ENG-4"},
	}, func(r request) listRequest { return listRequest{Of: strings.Join(r.Keys, " "), Limit: r.Limit} })
}

func watchersCommand() connectors.Command[*Connector] {
	type request struct {
		Key string `json:"key" arg:"KEY" site:"url"`
		limitFlag
	}
	return listCommand(connectors.Usage{
		Name: "watchers", Summary: "list who watches an issue", Examples: []string{"planledger jira watchers ENG-4"},
	}, func(r request) listRequest { return listRequest{Of: r.Key, Limit: r.Limit} })
}

func boardsCommand() connectors.Command[*Connector] {
	type request struct {
		projectFlag
		limitFlag
	}
	return listCommand(connectors.Usage{
		Name: "boards", Summary: "list boards", Examples: []string{"planledger jira boards"},
		Doc: "Lists the boards of the bound projects or, if none is bound, all of the site's.",
	}, func(r request) listRequest { return listRequest{Project: r.Project, Limit: r.Limit} })
}

func sprintsCommand() connectors.Command[*Connector] {
	type request struct {
		Board input.ID `json:"board,omitempty" flag:",nonempty" help:"those of this BOARD, by name or id"`
		projectFlag
		State string `json:"state,omitempty" help:"those in this STATE: active, future, closed or all"`
		limitFlag
	}
	return listCommand(connectors.Usage{
		Name: "sprints", Summary: "list sprints", Doc: "Lists the active and future sprints of the bound projects' boards.",
		Examples: []string{"planledger jira sprints", `planledger jira sprints --board "ENG board" --state closed`},
	}, func(r request) listRequest {
		return listRequest{Of: string(r.Board), Project: r.Project, State: r.State, Limit: r.Limit}
	})
}

func versionsCommand() connectors.Command[*Connector] {
	type request struct {
		projectFlag
		State string `json:"state,omitempty" help:"those in this STATE: unreleased, released, archived or all"`
		limitFlag
	}
	return listCommand(connectors.Usage{
		Name: "versions", Summary: "list versions", Doc: "Lists the bound projects' versions that are not archived.",
		Examples: []string{"planledger jira versions --project ENG --state unreleased"},
	}, func(r request) listRequest { return listRequest{Project: r.Project, State: r.State, Limit: r.Limit} })
}

func usersCommand() connectors.Command[*Connector] {
	type request struct {
		Text    string `json:"text" arg:"TEXT"`
		Project string `json:"project,omitempty" flag:",nonempty" help:"only those who can be assigned issues of the project with this KEY"`
		limitFlag
	}
	return listCommand(connectors.Usage{
		Name: "users", Summary: "find people by the start of a name or an email", Examples: []string{"planledger jira users sam"},
	}, func(r request) listRequest { return listRequest{Of: r.Text, Project: r.Project, Limit: r.Limit} })
}
