package mcp

import (
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

type (
	planArgs struct {
		PlanID string `json:"planId"`
	}
	applyArgs struct {
		planArgs
		Queue bool `json:"queue,omitempty" doc:"Leave it to running appliers"`
	}
	showArgs struct {
		planArgs
		WaitSeconds int    `json:"waitSeconds,omitempty" doc:"First wait this long for approval, or its end"`
		Cursor      string `json:"cursor,omitempty" doc:"Pages through a set's steps"`
	}
	cancelArgs struct {
		planArgs
		Note string `json:"note,omitempty"`
	}
	reconcileArgs struct {
		PlanID string `json:"planId,omitempty" doc:"By default, all uncertain plans"`
	}
)

func ledgerTools(offered []*connectors.Declaration, drivers ledger.Drivers) []tool {
	list := declare("ledger_list", "List plans, newest first.", readsLedger(),
		func(c *call, r app.ListRequest) (any, error) { return c.list(r), nil })
	offerSites(list.schema, drivers.Several(""), drivers)
	tools := []tool{
		changeSetTool(offered, drivers),
		declare("ledger_apply", "Send any plan or change set, at most once, and verify it. Applying a set again carries on.", appliesOnce(),
			func(c *call, args applyArgs) (any, error) {
				if args.Queue {
					return c.app.Reviews.Queue(c.ctx, []string{args.PlanID}), nil
				}
				return c.apply(args.planArgs), nil
			}),
		declare("ledger_show", "Show a plan or a change set.", readsLedger(),
			func(c *call, args showArgs) (any, error) {
				return c.show(args), nil
			}),
		list, undoTool(), retryTool(),
		declare("ledger_cancel", "End a plan or a change set that has not been sent.",
			sdk.ToolAnnotations{DestructiveHint: new(true), IdempotentHint: true, OpenWorldHint: new(false)},
			func(c *call, args cancelArgs) (any, error) {
				return c.app.Reviews.Cancel(c.ctx, []string{args.PlanID}, args.Note), nil
			}),
		declare("ledger_reconcile", "Look for uncertain writes, and record what is found. Sends none.",
			sdk.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true},
			func(c *call, args reconcileArgs) (any, error) {
				return c.app.Applying.Reconcile(c.ctx, strings.Fields(args.PlanID)), nil
			}),
	}
	for i, t := range tools {
		if t.name == "ledger_show" || t.name == "ledger_list" {
			t.schema.Properties[detailArgument] = &schema{Type: "boolean", Description: "Whole objects: long"}
		}
		tools[i] = condensing(t)
	}
	return tools
}

func (c *call) show(args showArgs) (shown app.Result) {
	if args.WaitSeconds > 0 {
		shown = c.app.Outcomes.ShowAfterWait(c.ctx, args.PlanID, time.Duration(args.WaitSeconds)*time.Second)
	} else {
		shown = c.app.Queries.Show(c.ctx, args.PlanID)
	}
	if args.Cursor == "" || c.whole {
		return shown
	}
	c.whole = true // A page is as short as it can be.
	return shown.StepsFrom(args.Cursor)
}

func (c *call) apply(args planArgs) app.Result {
	progress := c.progress()
	return c.app.Applying.Apply(c.ctx, []string{args.PlanID}, app.ApplyOptions{Progress: func(done, total int) { progress(int64(done), int64(total)) }})
}

// termArgs are the arguments of whatever makes a plan. They lack the commands' --queue, which would let a write past a
// client that confirms only destructive tools.
type termArgs struct {
	siteArgs
	Reason         string `json:"reason,omitempty" doc:"Why, for the approver and the audit"`
	TTL            string `json:"ttl,omitempty" doc:"The plan's life, such as 2h"`
	IdempotencyKey string `json:"idempotencyKey,omitempty" doc:"The same key gives the same plan"`
	AllowDuplicate bool   `json:"allowDuplicate,omitempty" doc:"Repeat a recent write on purpose"`
}

func (t termArgs) terms() (ledger.Terms, error) {
	var ttl ledger.Duration
	if t.TTL != "" && (ttl.UnmarshalText([]byte(t.TTL)) != nil || ttl <= 0) {
		return ledger.Terms{}, ledger.Errorf(ledger.InputInvalid, "ttl: %.40q is not a length of time", t.TTL).WithHint("Give one such as 90s, 10m, 2h or 7d.")
	}
	return ledger.Terms{
		Site: t.Site, Reason: t.Reason, TTL: time.Duration(ttl), IdempotencyKey: t.IdempotencyKey, AllowDuplicate: t.AllowDuplicate,
	}, nil
}

// planning declares a tool that makes a plan, and whose arguments embed [termArgs].
func planning[Args interface{ terms() (ledger.Terms, error) }](name, description string, plan func(*call, Args, ledger.Terms) app.Result) tool {
	t := declare(name, description, records(), func(c *call, args Args) (any, error) {
		terms, err := args.terms()
		if err != nil {
			return nil, err
		}
		return plan(c, args, terms), nil
	})
	t.plans = true
	return t
}

type changeSetArgs struct {
	Steps document `json:"steps"`
	termArgs
}

// changeSetTool has the steps read as the plan command reads a file.
func changeSetTool(offered []*connectors.Declaration, drivers ledger.Drivers) tool {
	const name, description = "ledger_plan", "Plan a change set: many writes with one preview and one planId. Nothing is sent until ledger_apply."
	t := planning(name, description, func(c *call, _ changeSetArgs, terms ledger.Terms) app.Result {
		file, err := c.document("steps", userfile.MaxChangeSet)
		if err != nil {
			return app.Failure(err)
		}
		steps, err := userfile.StepsFor(file, c.app.Drivers, terms.Site)
		if err != nil {
			return app.Failure(err)
		}
		for i := range steps {
			steps[i].Line = 0 // The caller has seen no lines.
		}
		return c.app.Planning.PlanSet(c.ctx, steps, terms)
	})
	t.document = "steps"
	step := objectOf([]ledger.Param{
		{Name: "operation", Type: ledger.StringParam, Required: true},
		{Name: "key", Type: ledger.StringParam},
		{Name: "input", Type: ledger.ObjectParam, Doc: stepHelp(offered)},
		{Name: "id", Type: ledger.StringParam, Doc: "Later steps use @id as the key of what this one creates"},
		{Name: "site", Type: ledger.StringParam},
	})
	t.schema.Properties["steps"] = &schema{Type: "array", Items: step}
	choice := drivers.Several("") || shareAnOperation(app.Declarations(drivers))
	offerSites(step, choice, drivers)
	offerSites(t.schema, choice, drivers)
	return t
}

// stepHelp spells out the operations that no other tool explains.
func stepHelp(offered []*connectors.Declaration) string {
	var pointers, spelled, fallback []string
	for _, d := range offered {
		switch {
		case d.WritePlan != nil && d.WritePlan.Tool != "":
			pointers = append(pointers, "As for "+d.WritePlan.Tool+".")
		case slices.ContainsFunc(d.Actions, func(a connectors.Action) bool { return a.Effect == connectors.Plans }):
			// These writes have tools of their own, and are spelled out only where a set could hold little else.
			fallback = append(fallback, operationHelp(d.Operations))
		case len(d.Operations) > 0:
			spelled = append(spelled, operationHelp(d.Operations))
		}
	}
	if len(pointers) == 0 {
		pointers = fallback
	}
	return strings.Join(append(pointers, spelled...), "\n")
}

// shareAnOperation reports whether a step may need its site to say whose operation it is.
func shareAnOperation(drivers []*connectors.Declaration) bool {
	var names app.Clashes
	for _, d := range drivers {
		for _, op := range d.Operations {
			names.Claim("operation", op.Name, d.Title)
		}
	}
	return names.Err() != nil
}
