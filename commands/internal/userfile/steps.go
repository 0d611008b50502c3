package userfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/planledger/planledger/connectors"
	"github.com/planledger/planledger/ledger"
)

// Input reads one operation's input, in JSON or YAML.
func Input(f File, op ledger.Operation) (ledger.JSON, error) {
	root, err := f.parse()
	if err != nil {
		return nil, err
	}
	if root == nil {
		root = &node{}
	}
	if root.kind != object {
		return nil, ledger.Errorf(ledger.InputInvalid, "%s must hold keys and values, and is %s", f.Name, root.describe()).
			WithHint("To take one value, such as a comment's text, from a file, use --set-file text=FILE.")
	}
	return inputJSON(root, op), nil
}

// StepsFor reads a change set: a list of steps, in JSON or YAML. usualSite is the site of each step that names none.
func StepsFor(f File, drivers ledger.Drivers, usualSite string) ([]ledger.Step, error) {
	const hint = "A change set is a list of steps such as: - {operation: comment.add, key: ENG-7, input: {text: Done.}}"
	root, err := f.parse()
	if err != nil {
		return nil, err
	}
	// PowerShell writes a list of one as the bare object.
	if root != nil && root.kind == object {
		if len(root.keys) == 1 && root.keys[0].text == "steps" {
			root = root.items[0]
		} else {
			root = &node{kind: list, items: []*node{root}}
		}
	}
	switch {
	case root == nil || root.kind != list || len(root.items) == 0:
		return nil, ledger.Errorf(ledger.InputInvalid, "%s holds no list of steps", f.Name).WithHint(hint)
	case len(root.items) > ledger.MaxSetSteps:
		return nil, ledger.Errorf(ledger.InputInvalid, "%s has %d steps, and a change set takes at most %d",
			f.Name, len(root.items), ledger.MaxSetSteps).WithHint("Split it into several files.")
	}
	steps := make([]ledger.Step, len(root.items))
	var problems ledger.Problems
	for i, n := range root.items {
		var own ledger.Problems
		steps[i], own = readStep(n, drivers, usualSite)
		for _, problem := range own {
			problem.Step = i + 1
			problems = append(problems, problem)
		}
		if len(problems) >= ledger.MaxSetSteps {
			break
		}
	}
	return steps, f.Refuse(problems, hint)
}

func readStep(n *node, drivers ledger.Drivers, usualSite string) (ledger.Step, ledger.Problems) {
	step := ledger.Step{Line: n.line}
	var d decoder
	if n.kind != object {
		d.fail(n, "", "must be keys and values, and is %s", n.describe())
		return step, d.problems
	}
	input := &node{kind: object}
	names := map[string]*string{"id": &step.Name, "operation": &step.Operation, "key": &step.Key, "site": &step.Site}
	for _, d := range drivers {
		if declared, ok := d.Declaration.(*connectors.Declaration); ok && declared.WritePlan != nil && declared.WritePlan.Query != "" {
			names[declared.WritePlan.Query] = &step.Query
		}
	}
	for i, key := range n.keys[:min(len(n.keys), maxProblems)] {
		switch value, name := n.items[i], names[key.text]; {
		case name == nil && key.text != "input":
			d.problems = append(d.problems, unknownKey(key, "", []string{"id", "operation", "key", "input", "site"}))
		case key.text == "site" && (value.kind == null || value.scalar() && strings.TrimSpace(value.text) == ""):
			// A template's unset variable must not send the step to the default site.
			d.fail(key, key.text, "is empty: name a site, or leave the key out")
		case value.kind == null:
		case name != nil && name != &step.Query && len(value.text) > maxName:
			d.fail(value, key.text, "is too long: it starts with %s", value.describe())
		case name != nil && value.scalar():
			*name = strings.TrimSpace(value.text)
		case name != nil:
			d.fail(value, key.text, "must be text, and is %s", value.describe())
		case value.kind != object:
			d.fail(value, key.text, "must be keys and values, and is %s", value.describe())
		default:
			input = value
		}
	}
	if step.Operation == "" {
		d.fail(n, "operation", "is missing")
	}
	// The planner refuses an unknown operation or site, beside every other step's faults.
	site, _ := drivers.Locate(drivers.OnUsualSite(step, usualSite))
	op, _ := site.Operation(step.Operation)
	step.Input = inputJSON(input, op)
	return step, d.problems
}

func inputJSON(n *node, op ledger.Operation) ledger.JSON {
	var b bytes.Buffer
	writeJSON(&b, n, ledger.Param{Type: ledger.ObjectParam, Params: op.Params})
	return b.Bytes()
}

// writeJSON types each bare scalar by the parameter that it is for. Whatever
// does not fit is left for the connector to refuse.
func writeJSON(b *bytes.Buffer, n *node, want ledger.Param) {
	switch n.kind {
	case null:
		b.WriteString("null")
	case quoted:
		b.Write(ledger.MustJSON(n.text))
	case bare:
		b.Write(bareJSON(n.text, want.Type))
	case list, object:
		brackets := "[]"
		if n.kind == object {
			brackets = "{}"
		}
		b.WriteByte(brackets[0])
		for i, item := range n.items {
			if i > 0 {
				b.WriteByte(',')
			}
			inner := want
			if n.kind == object {
				b.Write(ledger.MustJSON(n.keys[i].text))
				b.WriteByte(':')
				inner = member(want, n.keys[i].text)
			}
			writeJSON(b, item, inner)
		}
		b.WriteByte(brackets[1])
	}
}

// member is the parameter under a key. A custom field's has no type.
func member(of ledger.Param, key string) ledger.Param {
	if of.Type == ledger.EditParam {
		return ledger.Param{Type: ledger.ListParam}
	}
	for _, p := range of.Params {
		if strings.EqualFold(p.Name, key) {
			return p
		}
	}
	return ledger.Param{}
}

func bareJSON(text string, want ledger.ParamType) ledger.JSON {
	switch want {
	case ledger.BoolParam:
		if value, ok := truth(text); ok {
			return fmt.Append(nil, value)
		}
	case ledger.NumberParam, "":
		// A JSON literal keeps its digits, so a text field can still have 1.10.
		if json.Valid([]byte(text)) {
			return ledger.JSON(text)
		}
	}
	return ledger.MustJSON(text)
}
