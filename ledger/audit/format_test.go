package audit

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/synthetic"
)

const (
	format1       = "../../test/acceptance/testdata/format-1/"
	format1Policy = "../../test/acceptance/testdata/format-1-policy/"
)

// An applier encodes a stored plan again to check its digest, so opening an old
// ledger is not enough: nothing in it may be dropped or written otherwise.
func TestEventsOfFormat1EncodeToTheirOwnBytes(t *testing.T) {
	exports := slices.Concat(must(os.ReadFile(format1+"export.jsonl")), must(os.ReadFile(format1Policy+"export.jsonl")))
	for line := range bytes.Lines(exports) {
		e := must(ledger.Decode(bytes.TrimSpace(line)))
		if again := ledger.MustJSON(e.Event); !bytes.Equal(again, e.Data) {
			t.Fatalf("got  %s\nwant %s", again, e.Data)
		}
	}
}

// fieldsOf lists the JSON fields below a type, each with its kind.
func fieldsOf(path string, t reflect.Type) (fields []string) {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return fieldsOf(path, t.Elem())
	case t == reflect.TypeFor[ledger.JSON]():
		return []string{path + " json"}
	case kind == reflect.Slice || kind == reflect.Map:
		return fieldsOf(fmt.Sprintf("%s[%s]", path, kind), t.Elem())
	case kind != reflect.Struct || t.PkgPath() == "time":
		return []string{path + " " + kind.String()}
	}
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case f.Anonymous && name == "":
			fields = append(fields, fieldsOf(path, f.Type)...)
		case f.IsExported() && name != "-":
			fields = append(fields, fieldsOf(path+"."+name, f.Type)...)
		}
	}
	return fields
}

// The fixture's events do not use every field. Fields may be added, and none may go.
func TestNoFieldOfFormat1IsRenamedOrRetyped(t *testing.T) {
	now := fieldsOf("", reflect.TypeFor[ledger.Event]())
	for line := range strings.Lines(string(must(os.ReadFile(format1 + "fields.txt")))) {
		if field := strings.TrimSpace(line); !slices.Contains(now, field) {
			t.Errorf("an event no longer has %s", field)
		}
	}
}

func TestADigestCoversThePlansOwnBytes(t *testing.T) {
	e := synthetic.New(1).Plain(1)[0]
	plan := string(ledger.MustJSON(e.Plan))
	later := `{"later":1,` + plan[1:]
	digest := strings.NewReplacer(plan, later, string(e.Origin.Digest), string(ledger.HashOf([]byte(later))))
	for event, sound := range map[string]bool{
		digest.Replace(string(e.Data)):                          true,
		strings.Replace(string(e.Data), plan, plan+`,"x":1`, 1): true,
		strings.Replace(string(e.Data), plan, later, 1):         false,
	} {
		if _, err := (Verifier{}).Verify(t.Context(), sourceOf([][]byte{[]byte(event)})); (err == nil) != sound {
			t.Errorf("%v for %s", err, event)
		}
	}
}

func TestAnIDThatIsNoULIDIsNoFormula(t *testing.T) {
	if got := idCell("=1+1"); got != "'=1+1" {
		t.Error(got)
	}
}
