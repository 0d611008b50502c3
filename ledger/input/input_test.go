package input_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/input"
)

type shared struct {
	Labels input.Optional[input.Edit] `json:"labels,omitzero" doc:"The labels."`
	Due    input.Optional[string]     `json:"due,omitzero"`
}

type audience struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

type strict struct {
	Text string `json:"text" doc:"What to say."`
	shared
	Note     *string                `json:"note,omitempty"`
	ID       input.ID               `json:"id,omitempty"`
	Points   input.Number           `json:"points,omitempty"`
	Internal bool                   `json:"internal,omitempty"`
	Stages   []string               `json:"stages,omitempty"`
	Audience *audience              `json:"audience,omitempty"`
	Vars     map[string]string      `json:"vars,omitempty"`
	Fields   map[string]ledger.JSON `json:"fields,omitempty"`
}

type open struct {
	shared
	Custom input.Custom
}

func problemsOf(err error) []string {
	var problems ledger.Problems
	problems.Merge(err)
	var lines []string
	for _, p := range problems {
		p.Choices = nil
		lines = append(lines, p.String())
	}
	return lines
}

func TestDescribe(t *testing.T) {
	got := input.Describe[open]("field.update", "Set fields.", true)
	want := ledger.Operation{Name: "field.update", Summary: "Set fields.", Keyed: true, Custom: true, Params: []ledger.Param{
		{Name: "labels", Doc: "The labels.", Type: ledger.EditParam, Nullable: true},
		{Name: "due", Type: ledger.StringParam, Nullable: true},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	params := input.Params[strict]()
	if !params[0].Required || params[3].Required || params[3].Nullable || len(params[8].Params) != 2 {
		t.Errorf("got %+v", params)
	}
}

func TestCanonicalForm(t *testing.T) {
	for in, want := range map[string]string{
		` { "text" : "\u0061<\/\ud83d\ude00\\ud800" } `:             `{"text":"a</😀\\ud800"}`,
		`{"text":"a","due":null,"note":"","internal":false}`:        `{"due":null,"note":"","text":"a"}`,
		`{"text":"a","points":12345678901234567890.1000000000001}`:  `{"points":12345678901234567890.1000000000001,"text":"a"}`,
		`{"text":"a","points":"5","id":9007199254740993}`:           `{"id":"9007199254740993","points":5,"text":"a"}`,
		`{"text":"a","labels":[],"stages":[],"vars":{}}`:            `{"labels":[],"stages":[],"text":"a"}`,
		`{"text":"a","labels":{"remove":[],"add":"x"}}`:             `{"labels":{"add":["x"]},"text":"a"}`,
		`{"text":"a","vars":{"b":true,"a":1.10}}`:                   `{"text":"a","vars":{"a":"1.10","b":"true"}}`,
		`{"text":"a","fields":{"x":{"b":[1e400,{},[]], "a":null}}}`: `{"fields":{"x":{"a":null,"b":[1e400,{},[]]}},"text":"a"}`,
	} {
		v, err := input.Decode[strict](ledger.JSON(in))
		if got := string(input.Encode(v)); err != nil || got != want {
			t.Errorf("%s\n got %s, %v\nwant %s", in, got, err, want)
		}
	}
}

func TestEveryProblemIsListed(t *testing.T) {
	for in, want := range map[string][]string{
		``:     {"text: is required"},
		`null`: {"the input must be an object, not null"},
		`{"Text":"a","zz":1,"note":null,"points":"1 ","internal":"yes","stages":["a",2],"audience":{"type":"","x":1}}`: {
			"Text: is not a known key. If it is a field, " + input.InsideFields("Text"),
			"zz: is not a known key. If it is a field, " + input.InsideFields("zz"),
			"text: is required", "note: must be a string, not null",
			"points: must be a number, not a string", "internal: must be true or false, not a string",
			"stages: item 2 must be a string, not a number", "audience.x: is not a known key",
			"audience.type: must not be empty", "audience.value: is required",
		},
		`{"text":"a","\u0074ext":"b","fields":{"x":{"y":1,"y":2}}}`:    {"text: is given more than once", "fields.x.y: is given more than once"},
		`{"text":"a","labels":{"add":["x"],"remove":["x"],"set":1}}`:   {"labels.set: is not a known key", `labels: both adds and removes "x"`},
		`{"text":"a","labels":{}}`:                                     {"labels: names nothing to add or remove"},
		`{"text":"\ud83d!"}`:                                           {`text: has a \u escape that is only half of a character`},
		"{\"text\":\"\xff\"}":                                          {"the input is not valid UTF-8"},
		"{\"text\":\"a\"}\n{}":                                         {"the input is not valid JSON: invalid character '{' after top-level value, on its line 2"},
		strings.Repeat("[", 200) + strings.Repeat("]", 200):            {"the input is nested more than 100 levels deep"},
		`{"text":"` + strings.Repeat("a", ledger.MaxInputBytes) + `"}`: {"the input has 1048587 bytes, and the limit is 1048576 (1 MiB)"},
	} {
		_, err := input.Decode[strict](ledger.JSON(in))
		if got := problemsOf(err); !slices.Equal(got, want) || ledger.CodeOf(err) != ledger.InputInvalid {
			t.Errorf("%.80s\n got %q\nwant %q", in, got, want)
		}
	}
}

func TestCustomFieldsAndNull(t *testing.T) {
	v, err := input.Decode[open](ledger.JSON(`{"due":null,"Story Points": 3.50,"Teams":{"add":["a"]}}`))
	if err != nil || !v.Due.Set || !v.Due.Null || v.Labels.Set || string(v.Custom["Story Points"]) != "3.50" {
		t.Fatalf("got %+v, %v", v, err)
	}
	if edit, err := input.DecodeEdit("Teams", v.Custom["Teams"]); err != nil || !reflect.DeepEqual(edit, input.Edit{Add: []string{"a"}}) {
		t.Errorf("got %+v, %v", edit, err)
	}
	if got := string(input.Encode(v)); got != `{"Story Points":3.50,"Teams":{"add":["a"]},"due":null}` {
		t.Errorf("got %s", got)
	}
}

func TestAnyTextSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.String(), rapid.SliceOf(rapid.String())).Draw(t, "value")
		data, _ := json.MarshalIndent(want, "", " ")
		canonical, err := input.Canonical(data)
		var got map[string][]string
		if err != nil || json.Unmarshal(canonical, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %s, %v", data, canonical, err)
		}
		if again, _ := input.Canonical(canonical); string(again) != string(canonical) {
			t.Fatalf("%s became %s", canonical, again)
		}
	})
}

func TestBuild(t *testing.T) {
	op := input.Describe[strict]("x", "", true)
	for sets, want := range map[string]string{
		"text=null|note=a=b|due=null":                      `{"due":null,"note":"a=b","text":"null"}`,
		"text=12|id=7|points=1.50|internal=True":           `{"id":"7","internal":true,"points":1.50,"text":"12"}`,
		"points=many|internal=1":                           `{"internal":"1","points":"many"}`,
		"labels=a,b|stages=a|stages=b":                     `{"labels":["a,b"],"stages":["a","b"]}`,
		"labels=":                                          `{"labels":[]}`,
		"labels=null":                                      `{"labels":null}`,
		"labels.add=a|labels.remove=null|labels.add=b":     `{"labels":{"add":["a","b"],"remove":["null"]}}`,
		"audience.type=role|vars.system.debug=true":        `{"audience":{"type":"role"},"vars":{"system.debug":"true"}}`,
		"Est. hours=5|Teams=a|Teams=b|fields.Tags.add=new": `{"Est. hours":"5","Teams":["a","b"],"fields":{"Tags":{"add":["new"]}}}`,
		"text=a|text=b|labels=a|labels.add=b":              "text: is given more than once, and takes one value; labels: is set both as a whole and as labels.add",
		"text=\xff":                                        "text: is not valid UTF-8",
	} {
		var assignments []input.Assignment
		for s := range strings.SplitSeq(sets, "|") {
			a, err := input.ParseAssignment(s)
			if err != nil {
				t.Fatal(err)
			}
			assignments = append(assignments, a)
		}
		data, err := input.Build(op, assignments)
		if got := string(data) + strings.Join(problemsOf(err), "; "); got != want {
			t.Errorf("%s\n got %s\nwant %s", sets, got, want)
		}
	}
	if data, _ := input.Build(op, []input.Assignment{{Name: "due", Value: "null", Literal: true}}); string(data) != `{"due":"null"}` {
		t.Errorf("a file's text became %s", data)
	}
	for _, s := range []string{"text", "=a"} {
		if _, err := input.ParseAssignment(s); ledger.CodeOf(err) != ledger.InputInvalid {
			t.Errorf("%q gave %v", s, err)
		}
	}
}

func TestMatch(t *testing.T) {
	choices := [][]string{{"Open", "1"}, {"Done", "2"}, {"DONE", "3"}, {"Not done yet", "4"}}
	for typed, want := range map[string]string{
		"DONE": "3", "open": "1", "2": "2",
		"done": `status: "done" matches 2 choices (choices: Done (2), DONE (3))`,
		"yet":  `status: "yet" matches nothing (choices: Not done yet, Open, Done, DONE)`,
	} {
		var got string
		if choice, problem := input.Match("status", typed, choices, func(c []string) []string { return c }); problem != nil {
			got = problem.String()
		} else {
			got = choice[1]
		}
		if got != want {
			t.Errorf("%s: got %s", typed, got)
		}
	}

	var versions []string
	for i := range 1000 {
		versions = append(versions, fmt.Sprint("v", i))
	}
	if _, p := input.MatchName("version", "999", versions); len(p.Choices) != 50 || p.Choices[0] != "v999" {
		t.Errorf("got %v", p)
	}
}

func BenchmarkDecode(b *testing.B) {
	data := ledger.JSON(`{"text":"The build is green again, so this can go out today."}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := input.Decode[strict](data); err != nil {
			b.Fatal(err)
		}
	}
}

func TestWholeNumbers(t *testing.T) {
	type page struct {
		Limit int `json:"limit,omitempty"`
	}
	for _, given := range []string{`{"limit":12}`, `{"limit":"12"}`} {
		if got, err := input.Decode[page](ledger.JSON(given)); err != nil || string(input.Encode(got)) != `{"limit":12}` {
			t.Errorf("%s gives %v, %v", given, got, err)
		}
	}
	for _, given := range []string{`{"limit":1.5}`, `{"limit":true}`, `{"limit":null}`, `{"limit":99999999999}`} {
		if _, err := input.Decode[page](ledger.JSON(given)); ledger.CodeOf(err) != ledger.InputInvalid {
			t.Errorf("%s gives %v", given, err)
		}
	}
}
