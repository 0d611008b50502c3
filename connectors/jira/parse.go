package jira

import (
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/internal/hint"
	"github.com/planledger/planledger/ledger"
)

// faults gathers what is wrong with an input.
type faults struct {
	ledger.Problems
	// needsListing is true if a problem goes away only when the policy lists a field.
	needsListing bool
}

// refusal is nil, or one error that names every problem, with the hint that cures them.
func (f *faults) refusal() error {
	next := hint.CorrectInput
	switch {
	case f.needsListing:
		next = hint.AskForField
	case slices.ContainsFunc(f.Problems, func(p ledger.Problem) bool { return p.Code == ledger.FieldNotAllowed }):
		next = hint.FindField
	}
	return f.Err(string(next))
}

func (f *faults) refuse(field, format string, args ...any) {
	f.Add(ledger.InputInvalid, field, format, args...)
}

// matched notes a failed match, and reports whether there was none.
func (f *faults) matched(problem *ledger.Problem) bool {
	if problem != nil {
		f.Problems = append(f.Problems, *problem)
	}
	return problem == nil
}

// parser tidies one intent.
type parser struct {
	faults
	client *rest.Client
	params []ledger.Param
	// partial is true when some keys were refused and left out, so that what seems missing may not be.
	partial bool
}

func (c *Connector) parse(intent ledger.Intent) (write, ledger.Intent, error) {
	op, err := operationNamed(intent.Operation)
	if err != nil {
		return nil, intent, err
	}
	p := &parser{client: c.client, params: op.Params}
	parsed := ledger.Intent{Operation: op.Name, Key: strings.TrimSpace(intent.Key)}
	switch {
	case op.Keyed && parsed.Key == "":
		p.refuse("key", "%s needs an issue's key, such as ENG-1", op.Name)
	case !op.Keyed && parsed.Key != "" && op.Name != createName:
		p.refuse("key", "%s takes no key; give `%s` in its input", op.Name, op.Params[0].Name)
	case !op.Keyed && parsed.Key != "":
		p.refuse("key", "%s takes no key; give `project` or `parent` in its input", op.Name)
	default:
		p.issue("key", &parsed.Key)
	}
	var w write
	w, parsed.Input = op.parse(p, intent.Input)
	return w, parsed, p.refusal()
}

// issue makes a key, id, URL or "@name" canonical.
func (p *parser) issue(field string, typed *string) {
	if *typed = strings.TrimSpace(*typed); *typed == "" || ledger.IsRef(*typed) {
		return
	}
	key, err := p.client.ParseKey(*typed)
	if failure := ledger.AsError(err); failure != nil {
		p.Add(failure.Code, field, "%s", failure.Message)
		return
	}
	*typed = key
}

// name trims a name, which may be absent but not blank.
func (p *parser) name(field string, typed *string) {
	trimmed := strings.TrimSpace(*typed)
	if trimmed == "" && *typed != "" {
		p.refuse(field, "must not be blank")
	}
	*typed = trimmed
}

// missing notes that the input lacks something, unless that may only be because a key was refused.
func (p *parser) missing(format string, args ...any) {
	if !p.partial {
		p.refuse("", format, args...)
	}
}
