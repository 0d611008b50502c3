package mcp

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/commands/internal/userfile"
	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// siteArgs is the argument that every tool of a driver takes. The schema has it only where there is a choice.
type siteArgs struct {
	Site string `json:"site,omitempty"`
}

// driverTools makes the tools that a driver declares.
func driverTools(d *connectors.Declaration, drivers ledger.Drivers) (tools []tool) {
	add := func(u connectors.Usage, build func() tool) {
		if u.Tool == "" {
			return
		}
		t := build()
		t.listed = u.ToolLists
		t.schema.Required = append(t.schema.Required, u.Requires...)
		undescribed := slices.Clone(d.Undescribed)
		if t.plans {
			// ledger_plan is always offered beside it, and explains these.
			for _, p := range input.Params[termArgs]() {
				undescribed = append(undescribed, p.Name)
			}
		}
		for _, name := range undescribed {
			if property := t.schema.Properties[name]; property != nil {
				property.Description = ""
			}
		}
		offerSites(t.schema, drivers.Several(d.Name), slices.DeleteFunc(slices.Clone(drivers), func(site ledger.Driver) bool {
			return site.Name != d.Name
		}))
		tools = append(tools, t)
	}
	for _, action := range d.Actions {
		add(action.Usage, func() tool { return actionTool(d, action) })
	}
	if d.WritePlan != nil {
		add(d.WritePlan.Usage, func() tool { return condensing(writePlanTool(d)) })
	}
	if u := d.WriteApply; u != nil {
		add(*u, func() tool {
			apply := func(c *call, args planArgs) (any, error) { return c.apply(args), nil }
			return condensing(declare(u.Tool, u.ToolDoc, appliesOnce(), apply))
		})
	}
	return tools
}

// offerSites names the choices of the object's site. With no choice it takes the key out: an agent pays for every
// definition in every turn.
func offerSites(object *schema, choice bool, sites ledger.Drivers) {
	site := object.Properties["site"]
	if site == nil || !choice {
		delete(object.Properties, "site")
		return
	}
	for _, d := range sites {
		// A driver with no settings has one site, whose address only it knows.
		if d.URL != "" || len(app.Configurable(app.Declarations(ledger.Drivers{d}))) == 0 {
			site.Enum = append(site.Enum, d.SiteName())
		}
	}
}

// commonParams are the arguments that are added to an action's own.
func commonParams(action connectors.Action) []ledger.Param {
	if action.Effect == connectors.Plans {
		return input.Params[termArgs]()
	}
	return input.Params[siteArgs]()
}

func actionTool(d *connectors.Declaration, action connectors.Action) tool {
	t := tool{name: action.Tool, description: action.ToolDoc, effect: readsRemote()}
	switch action.Effect {
	case connectors.Plans:
		t.effect, t.plans = records(), true
	case connectors.Downloads:
		t.effect, t.saves = sdk.ToolAnnotations{DestructiveHint: new(true)}, true
	case connectors.Reads:
	}
	params, common := action.Params(), commonParams(action)
	t.schema = objectOf(slices.Concat(params, common))
	t.run = func(c *call) (any, error) {
		own, shared := maps.Clone(c.arguments), map[string]json.RawMessage{}
		for _, p := range common {
			if value, given := own[p.Name]; given {
				shared[p.Name] = value
				delete(own, p.Name)
			}
		}
		request, wrongOwn := action.Decode(ledger.MustJSON(own))
		args, wrongShared := input.Decode[termArgs](ledger.MustJSON(shared))
		if err := cmp.Or(wrongOwn, wrongShared); err != nil {
			return nil, c.refuseArguments(withAllChoices(err, t.schema), params)
		}
		task := app.Task{Driver: d, Action: action, Arguments: request, Site: args.Site, Progress: c.progress()}
		if !t.plans {
			return task.Answer(c.ctx, c.app)
		}
		terms, err := args.terms()
		if err != nil {
			return nil, err
		}
		return task.Plan(c.ctx, c.app, terms), nil
	}
	return t
}

// withAllChoices makes the refusal of an unknown argument list the tool's arguments, and not only the request's own.
func withAllChoices(err error, of *schema) error {
	details := ledger.AsError(err).Details
	if details == nil {
		return err
	}
	problems := slices.Clone(details.Problems)
	for i, p := range problems {
		if p.Choices != nil && !strings.Contains(p.Field, ".") {
			problems[i].Choices = slices.Sorted(maps.Keys(of.Properties))
		}
	}
	return ledger.Problems(problems).Err("")
}

type writePlanArgs struct {
	Operation string   `json:"operation"`
	Key       string   `json:"key,omitempty"`
	Query     string   `json:"query,omitempty" doc:"In place of key: a change set, a step for each match"`
	Input     document `json:"input"`
	termArgs
}

func writePlanTool(d *connectors.Declaration) tool {
	t := planning(d.WritePlan.Tool, d.WritePlan.ToolDoc, func(c *call, args writePlanArgs, terms ledger.Terms) app.Result {
		op, err := app.OperationOf(d, args.Operation)
		if err != nil {
			return app.Failure(err)
		}
		file, err := c.document("input", userfile.MaxInput)
		if err != nil {
			return app.Failure(err)
		}
		in, err := userfile.Input(file, op)
		if err != nil {
			return app.Failure(err)
		}
		write := ledger.Step{Intent: ledger.Intent{Operation: op.Name, Key: args.Key, Input: in}, Query: args.Query}
		return app.PlanWrite(c.ctx, c.app, d, write, terms)
	})
	nameQuery(&t, d.WritePlan.Query)
	t.document = "input"
	for _, op := range d.Operations {
		t.schema.Properties["operation"].Enum = append(t.schema.Properties["operation"].Enum, op.Name)
	}
	t.schema.Properties["key"].Description = d.WritePlan.KeyDoc
	// The help stands here, since clients cut a tool's own description short.
	t.schema.Properties["input"].Description = operationHelp(d.Operations)
	return t
}

// nameQuery gives the tool's query the name that its driver has for one. A driver with none takes no query.
func nameQuery(t *tool, name string) {
	query, run := t.schema.Properties["query"], t.run
	if delete(t.schema.Properties, "query"); name == "" {
		return
	}
	t.schema.Properties[name] = query
	t.run = func(c *call) (any, error) {
		if value, given := c.arguments[name]; given {
			delete(c.arguments, name)
			c.arguments["query"] = value
		}
		return run(c)
	}
}

// offered leaves out each driver that is not set up, if another is. It asks no ledger, keychain or remote.
func offered(a *app.App) []*connectors.Declaration {
	sites, _ := a.Sites.SetUp() // With a fault in the settings all are offered, and each tool reports it.
	configurable := app.Configurable(a.Settings.Drivers())
	return slices.DeleteFunc(slices.Clone(a.Settings.Drivers()), func(d *connectors.Declaration) bool {
		return len(sites) > 0 && slices.Contains(configurable, d) &&
			!slices.ContainsFunc(sites, func(site settings.Site) bool { return site.Driver == d })
	})
}

// ClaimTools claims the name of each tool, and of each argument of a driver's tools.
func ClaimTools(clashes *app.Clashes, drivers []*connectors.Declaration) {
	for _, d := range drivers {
		for _, u := range d.Usages() {
			// The ledger's own tools, and those still to come, are named so.
			if strings.HasPrefix(u.Tool, "ledger_") {
				clashes.Claim("tool", u.Tool, app.Itself)
			}
			clashes.Claim("tool", u.Tool, d.Title)
		}
		for _, action := range d.Actions {
			if action.Tool != "" {
				for _, p := range slices.Concat(commonParams(action), action.Params()) {
					clashes.Claim("argument of "+action.Tool, p.Name, d.Title)
				}
			}
		}
	}
}
