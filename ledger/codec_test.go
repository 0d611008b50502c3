package ledger_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/ledger"
)

type timed struct {
	Terms *ledger.Terms   `json:"terms"`
	Waits []time.Duration `json:"waits"`
	Raw   ledger.JSON     `json:"raw"`
}

func TestUnmarshalReadsTheDurationsThatMarshalWrites(t *testing.T) {
	want := timed{&ledger.Terms{TTL: time.Hour, Queue: true}, []time.Duration{0, time.Second}, ledger.JSON("[1]")}
	var got timed
	if err := ledger.Unmarshal(ledger.MustJSON(want), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s was read as %+v: %v", ledger.MustJSON(want), got, err)
	}
}

func TestUnmarshalRefusesNestingThatWouldOverflowTheStack(t *testing.T) {
	deep := strings.Repeat("[", 7<<20) + strings.Repeat("]", 7<<20)
	for _, key := range []string{"raw", "unknown"} {
		err := ledger.Unmarshal([]byte(`{"waits":["1s"],"`+key+`":`+deep+`}`), new(timed))
		if err == nil || !strings.Contains(err.Error(), "depth") {
			t.Errorf("nesting under %q gave %v", key, err)
		}
	}
}

// The fast decoder must take only valid JSON, since parts of what it reads are stored as they came.
func FuzzUnmarshal(f *testing.F) {
	for _, seed := range []string{
		`{"planId":"a","seq":1,"plan":{"input":{"a":[1,"\\\""]},"before":{"x":null},"targets":[{"id":"\u00e9\ud83d"}]}}`,
		`{"SEQ":2,"set":{"steps":["a",null]},"other":[{}]}`, `{"seq":-1}`, `{"seq":1,}`, `{} {}`,
		`{"plan":{"input":[01]}}`, `{"plan":{"input":"\x"}}`, "{\"plan\":{\"input\":\"\t\"}}", `{"other":[1,]}`, "{\"note\":\"\xff\"}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if ledger.Unmarshal(data, new(ledger.Event)) == nil && !json.Valid(data) {
			t.Errorf("%q was taken for JSON", data)
		}
	})
}
