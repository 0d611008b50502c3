package app

import (
	"context"
	"reflect"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

// Task is one use of a command or a tool that a driver declares.
type Task struct {
	Driver *connectors.Declaration
	connectors.Action
	// Arguments points to the request.
	Arguments any
	// Site is the site as the caller named it, or "".
	Site string
	// Progress, if set, hears how far a download is.
	Progress func(done, total int64)
}

// links lists what the request holds in the fields where a URL chooses the site.
func (t Task) links() (links []string) {
	for _, f := range t.Fields() {
		switch value := reflect.ValueOf(t.Arguments).Elem().FieldByIndex(f.Index); {
		case f.Tag.Get("site") == "" || value.IsZero():
		case value.Kind() == reflect.Slice:
			for _, item := range value.Seq2() {
				links = append(links, item.String())
			}
		default:
			links = append(links, value.String())
		}
	}
	return links
}

// Answer makes a read or a download. A read needs no ledger.
func (t Task) Answer(ctx context.Context, a *App) (any, error) {
	if t.Effect == connectors.Downloads {
		return t.download(ctx, a)
	}
	return t.read(ctx, a)
}

func (t Task) read(ctx context.Context, a *App) (any, error) {
	site, err := a.Sites.choose(t.Driver, t.Site, t.links())
	if err != nil {
		return nil, err
	}
	connector, release, err := a.Sites.openToRead(site, t.links())
	if err != nil {
		return nil, err
	}
	defer release()
	workspace := connectors.Workspace{Dir: a.Settings.Dir(), Progress: t.Progress, Plans: a.Connection.planSource(connector)}
	answer, err := t.Run(ctx, connector, t.Arguments, workspace)
	return answer, reworded(site.Site, err)
}

// Plan sends nothing. While the plan awaits a person, the result has both the plan and the error that says so.
func (t Task) Plan(ctx context.Context, a *App, terms ledger.Terms) Result {
	site, err := a.Sites.choose(t.Driver, terms.Site, t.links())
	if err != nil {
		return Failure(err)
	}
	connector, err := a.Sites.open(site)
	if err != nil {
		return Failure(err)
	}
	intent, err := t.Run(ctx, connector, t.Arguments, connectors.Workspace{})
	if err != nil {
		return Failure(reworded(site.Site, err))
	}
	terms.Site = site.Name
	result := a.Planning.Plan(ctx, intent.(ledger.Intent), terms)
	if p := result.Plan; p != nil && p.Status == ledger.AwaitingApproval {
		then := "Then run `" + command("apply", p.PlanID) + "`, or call the tool ledger_apply."
		if p.Queued {
			then = "An applier then sends it."
		}
		result.Error = ledger.Errorf(ledger.ApprovalRequired, "plan %s was made, and waits for a person's approval; nothing is sent until then", p.PlanID).
			WithHint("Do not plan it again. Ask a person to run `%s`. %s", command("approve", p.PlanID), then).
			WithDetails(ledger.Details{PlanID: p.PlanID, Status: p.Status, Rule: p.Rule})
	}
	return result
}

// PlanWrite plans one of a driver's operations, on the site that the terms or the key's URL choose. With a query it
// plans a change set.
func PlanWrite(ctx context.Context, a *App, driver *connectors.Declaration, write ledger.Step, terms ledger.Terms) Result {
	site, err := a.Sites.Choose(driver, terms.Site, write.Key)
	if err != nil {
		return Failure(err)
	}
	terms.Site = site.Name
	if write.Query != "" {
		return a.Planning.PlanSet(ctx, []ledger.Step{write}, terms)
	}
	return a.Planning.Plan(ctx, write.Intent, terms)
}

// OperationOf finds one of a driver's operations.
func OperationOf(driver *connectors.Declaration, name string) (ledger.Operation, error) {
	_, op, err := ledger.Drivers{{Name: driver.Name, Operations: driver.Operations}}.Operation(name)
	return op, err
}
