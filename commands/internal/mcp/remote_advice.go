package mcp

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

// advisor words `next` and hints for a gateway's agent. It may have no shell, and a command in one would reach another
// ledger. So each command becomes a tool's call, a link for a person, or something to ask of an admin.
type advisor struct {
	page    string
	drivers []*connectors.Declaration
}

const adminOnly = " Only the team's admin can run a planledger command: pass it on."

var commandInHint = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("([Rr]un )?`(planledger [^`]+)`") })

// instead gives what stands for a command, or "". forPerson says that it is a link.
func (a advisor) instead(command string) (text string, forPerson bool) {
	words := strings.Fields(strings.TrimPrefix(command, "planledger "))
	if len(words) == 0 {
		return "", false
	}
	var id ledger.ID
	if len(words) > 1 {
		id, _ = ledger.ParseID(words[1])
	}
	plan := `{"planId":"` + string(id) + `"`
	switch verb := words[0]; {
	case id != "" && (verb == "approve" || verb == "resolve"):
		return a.page + "/#/plans/" + string(id), true
	case id != "" && (verb == "wait" || verb == "reconcile"):
		// Appliers reconcile, and a planner can only watch.
		return "ledger_show " + plan + `,"waitSeconds":30}`, false
	case id != "" && len(words) == 2 && slices.Contains([]string{"apply", "show", "cancel", "retry", "undo"}, verb):
		return "ledger_" + verb + " " + plan + "}", false
	case verb == "approve":
		return a.page + "/#/inbox", true
	case verb == "resume":
		return a.page + "/#/", true
	case verb == "reconcile":
		return `ledger_list {"states":["uncertain"]}`, false
	case verb == "list", verb == "plan":
		return "ledger_" + verb, false
	}
	return a.driverTool(words), false
}

// driverTool keeps a command's arguments, which are named as the tool's are.
func (a advisor) driverTool(words []string) string {
	for _, d := range a.drivers {
		for _, action := range d.Actions {
			rest, found := strings.CutPrefix(strings.Join(words, " ")+" ", d.Word+" "+action.Name+" ")
			if found && action.Tool != "" && action.Effect != connectors.Downloads {
				return strings.TrimSpace(action.Tool + " " + rest)
			}
		}
	}
	return ""
}

func (a advisor) next(command string) string {
	// To show an uncertain plan would only lead back here.
	text, forPerson := a.instead(strings.Replace(command, " reconcile ", " resolve ", 1))
	if forPerson {
		return "Ask a person to open " + text
	}
	return text
}

func (a advisor) hinted(e *ledger.Error) *ledger.Error {
	if e == nil {
		return nil
	}
	reworded, suffix := *e, ""
	reworded.Hint = commandInHint().ReplaceAllStringFunc(e.Hint, func(found string) string {
		parts := commandInHint().FindStringSubmatch(found)
		switch text, forPerson := a.instead(parts[2]); {
		case text == "":
			suffix = adminOnly
			return found
		case forPerson:
			return map[string]string{"Run ": "Ask a person to open ", "run ": "open "}[parts[1]] + "<" + text + ">"
		default:
			return map[string]string{"Run ": "Call ", "run ": "call "}[parts[1]] + "`" + text + "`"
		}
	})
	reworded.Hint += suffix
	return &reworded
}

// result leaves users' text, and the events, as they are.
func (a advisor) result(r app.Result) app.Result {
	r.Plan, r.Plans, r.Error = a.plan(r.Plan), a.plans(r.Plans), a.hinted(r.Error)
	return r
}

func (a advisor) plans(plans []*app.Plan) []*app.Plan {
	plans = slices.Clone(plans)
	for i, p := range plans {
		plans[i] = a.plan(p)
	}
	return plans
}

func (a advisor) plan(old *app.Plan) *app.Plan {
	if old == nil {
		return nil
	}
	p := *old
	p.Next, p.Steps = a.next(p.Next), a.plans(p.Steps)
	p.Error, p.Failure, p.HeldUp = a.hinted(p.Error), a.hinted(p.Failure), a.hinted(p.HeldUp)
	if p.Uncertain != nil {
		doubt := *p.Uncertain
		doubt.IfApplied, doubt.IfNotApplied = a.next(doubt.IfApplied), a.next(doubt.IfNotApplied)
		p.Uncertain = &doubt
	}
	return &p
}
