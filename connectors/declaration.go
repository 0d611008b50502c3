package connectors

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/planledger/planledger/internal/terminal"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

// This file takes the types out of a driver, so that package commands can keep different drivers in one list.
// A driver's author needs only Declare.

// Declare gives the driver in the form that commands.Main takes.
func (d Driver[S, C]) Declare() ledger.Driver {
	title := cmp.Or(d.Title, d.Name)
	x := &Declaration{
		Name: d.Name, Word: cmp.Or(d.Word, d.Name), Title: title, Heading: cmp.Or(d.Heading, title),
		URL: d.URL, Tokens: d.Tokens, AnonymousReads: d.AnonymousReads, AddressIn: d.AddressIn,
		Operations: d.Operations, KeyIn: d.KeyIn, PolicyFields: d.PolicyFields, Unlistable: d.Unlistable,
		Instructions: d.Instructions, Undescribed: d.Undescribed, Prompts: d.Prompts, Sandbox: d.Sandbox,
		RefusedHint: d.SignIn.RefusedHint, TidyAddress: d.SignIn.Address, NewValues: d.newValues,
	}
	for _, c := range d.Commands {
		c.action.Usage = c.action.under(x.Word)
		x.Actions = append(x.Actions, c.action)
	}
	if d.WritePlan != nil {
		x.WritePlan = new(*d.WritePlan)
		x.WritePlan.Usage = d.WritePlan.under(x.Word)
		x.WritePlan.Alias = Usage{Name: d.WritePlan.Alias}.under(x.Word).Name
	}
	if d.WriteApply != nil {
		x.WriteApply = new(d.WriteApply.under(x.Word))
	}
	if check := d.SignIn.Check; check != nil {
		x.SignIn = func(c ledger.Connector, ctx context.Context) (Account, error) { return check(c.(C), ctx) }
	}
	if run := d.SelfTest.Run; run != nil {
		x.SelfTest.Run = func(c ledger.Connector, ctx context.Context, r TrialRequest, t Trial) error {
			return run(c.(C), ctx, r, t)
		}
	}
	if writes := d.SelfTest.Writes; writes != nil {
		x.SelfTest.Writes = func(c ledger.Connector, r TrialRequest) (string, error) { return writes(c.(C), r) }
	}
	return ledger.Driver{Name: d.Name, Operations: d.Operations, Declaration: x}
}

// under fills in the whole names. One that is then empty means no command, or no tool.
func (u Usage) under(word string) Usage {
	if u.Name != "" {
		u.Name = word + " " + u.Name
	}
	u.Tool = cmp.Or(u.Tool, strings.NewReplacer(" ", "_", "-", "_").Replace(u.Name))
	if u.Tool == NoTool {
		u.Tool = ""
	}
	u.ToolDoc = cmp.Or(u.ToolDoc, terminal.Sentence(u.Summary))
	return u
}

func (d Driver[S, C]) newValues() Values {
	s := new(S)
	v := Values{
		Open:      func(a Access) (ledger.Connector, error) { return d.Open(Site[S]{*s, a}) },
		TokenHelp: func() string { return "" },
	}
	if d.Settings != nil {
		v.Settings = d.Settings(s)
	}
	if d.SignIn.TokenHelp != nil {
		v.TokenHelp = func() string { return d.SignIn.TokenHelp(*s) }
	}
	if d.ProjectKeys != nil {
		v.ProjectKeys = func() []string { return d.ProjectKeys(*s) }
	}
	return v
}

// Declaration is a [Driver] without its types, for package commands. Its fields mean what the driver's do.
type Declaration struct {
	Name, Word, Title, Heading string

	NewValues      func() Values
	URL            func(address string) string
	Tokens         []string
	AnonymousReads bool
	AddressIn      func(link string) string
	SignIn         func(ledger.Connector, context.Context) (Account, error)
	RefusedHint    string
	TidyAddress    func(typed string) string

	Operations   []ledger.Operation
	KeyIn        func(typed string) string
	PolicyFields func(operation string) (fields []string, custom bool)
	Unlistable   func(name string) string

	Actions      []Action
	WritePlan    *WritePlan
	WriteApply   *Usage
	Instructions string
	Undescribed  []string
	Prompts      []Prompt
	Sandbox      Sandbox
	SelfTest     SelfTest[ledger.Connector]
}

// Declares names the driver.
func (d *Declaration) Declares() string { return d.Name }

// Usages lists all of the driver's commands and tools.
func (d *Declaration) Usages() (usages []Usage) {
	for _, a := range d.Actions {
		usages = append(usages, a.Usage)
	}
	if d.WritePlan != nil {
		usages = append(usages, d.WritePlan.Usage, Usage{Name: d.WritePlan.Alias})
	}
	if d.WriteApply != nil {
		usages = append(usages, *d.WriteApply)
	}
	return usages
}

// Values are one site's settings, for package commands. What is stored through Settings is what the functions see.
type Values struct {
	Settings    []Setting
	Open        func(Access) (ledger.Connector, error)
	TokenHelp   func() string
	ProjectKeys func() []string
}

// Effect is what an action does.
type Effect int

// The effects.
const (
	Reads Effect = iota
	Plans
	Downloads
)

// Action is a [Command] without its types, for package commands. A request is a pointer to a struct of type Request.
type Action struct {
	Usage
	Effect  Effect
	Request reflect.Type
	Params  func() []ledger.Param
	Decode  func(ledger.JSON) (request any, err error)
	// Run gives a ledger.Intent, if the action plans.
	Run func(ctx context.Context, c ledger.Connector, request any, w Workspace) (answer any, err error)
	// View may be nil.
	View func(w *Writer, answer any)
}

// Fields lists the request's fields, with those of each struct in its place.
func (a Action) Fields() []reflect.StructField { return leaves(a.Request, nil) }

func leaves(t reflect.Type, path []int) (fields []reflect.StructField) {
	for i := range t.NumField() {
		f := t.Field(i)
		f.Index = append(slices.Clone(path), i)
		switch {
		case !f.IsExported() && !f.Anonymous:
		case f.Type.Kind() == reflect.Struct && f.Tag.Get("flag") != "-":
			fields = append(fields, leaves(f.Type, f.Index)...)
		default:
			fields = append(fields, f)
		}
	}
	return fields
}

func command[C ledger.Connector, Request, Answer any](
	u Usage, effect Effect, view func(*Writer, Answer), run func(C, context.Context, Request, Workspace) (Answer, error),
) Command[C] {
	a := Action{
		Usage: u, Effect: effect, Request: reflect.TypeFor[Request](), Params: input.Params[Request],
		Decode: func(data ledger.JSON) (any, error) {
			r, err := input.Decode[Request](data)
			return &r, err
		},
		Run: func(ctx context.Context, c ledger.Connector, r any, w Workspace) (any, error) {
			return run(c.(C), ctx, *r.(*Request), w)
		},
	}
	if view != nil {
		a.View = func(w *Writer, answer any) { view(w, answer.(Answer)) }
	}
	return Command[C]{a}
}
