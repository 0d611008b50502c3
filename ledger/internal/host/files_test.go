package host_test

import (
	"bytes"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/internal/wire"
	"github.com/planledger/planledger/test/hosttest"
)

type fileRig struct {
	*hosttest.Host
	*testing.T
}

func fileWith(content string) ledger.File {
	return ledger.FileOf(ledger.HashOf([]byte(content)), int64(len(content)))
}

func (r fileRig) want(err error, code ledger.Code) {
	r.Helper()
	if ledger.CodeOf(err) != code {
		r.Fatalf("got %v, want the code %q", err, code)
	}
}

func (r fileRig) put(content string) error {
	return r.PutFile(r.Context(), fileWith(content), strings.NewReader(content))
}

func (r fileRig) has(content string) bool {
	var got bytes.Buffer
	return r.GetFile(r.Context(), fileWith(content), &got) == nil && got.String() == content
}

// untilGone lets time pass until a sweep has dropped a file.
func (r fileRig) untilGone(content string) {
	r.Helper()
	for giveUp := time.Now().Add(time.Minute); r.has(content); runtime.Gosched() {
		if r.Advance(20 * time.Second); time.Now().After(giveUp) {
			r.Fatalf("%q was never dropped", content)
		}
	}
}

func TestAFileIsStoredOnlyUnderItsOwnHashAndWithinTheLimits(t *testing.T) {
	t.Parallel()
	r := fileRig{hosttest.Start(t), t}
	large := strings.Repeat("x", 2*wire.ChunkBytes) + "y"
	r.want(r.PutFile(t.Context(), fileWith(large), strings.NewReader("y"+large[1:])), ledger.InputInvalid)
	r.want(r.PutFile(t.Context(), fileWith(large), strings.NewReader(large[1:])), ledger.InputInvalid)
	r.want(r.KeepFile(t.Context(), fileWith(large)), ledger.NotFound)
	r.want(r.put(large), "")
	r.want(r.PutFile(t.Context(), fileWith(large), strings.NewReader("y"+large[1:])), "") // A whole file never changes.
	r.want(r.Restart(), "")
	if !r.has(large) {
		t.Fatal("the file did not outlast a restart")
	}

	_, err := r.Do(t.Context(), ledger.Command{SetPolicy: &ledger.Policy{Files: &ledger.FileLimits{MaxMB: new(2), QuotaMB: new(3)}}})
	r.want(err, "")
	r.want(r.put("z"+large), ledger.InputInvalid)
	r.want(r.put(large[1:]), ledger.PolicyDenied)
	for range 2 {
		r.want(r.DropFile(t.Context(), fileWith(large)), "")
	}
	r.want(r.GetFile(t.Context(), fileWith(large), new(bytes.Buffer)), ledger.NotFound)
	r.want(r.put(large[1:]), "")

	for _, call := range []string{``, `{"verb":"get","file":"*"}`, `{"verb":"eat","file":"` + string(fileWith("a")) + `"}`,
		`{"verb":"put","chunk":1,"file":"` + string(fileWith("a")) + `"}`} {
		_, err := r.Query(t.Context(), wire.FileQuery, []byte(call))
		r.want(err, ledger.InputInvalid)
	}
}

func TestAFileIsDroppedADayAfterItsPlanEnds(t *testing.T) {
	t.Parallel()
	r := fileRig{hosttest.Start(t), t}
	r.want(r.put("needed"), "")
	r.want(r.put("never planned"), "")
	plan := &ledger.Plan{Site: "https://site.example", Basis: ledger.Basis{Intent: note(1)}}
	plan.Facts.File = fileWith("needed")
	made, err := r.Do(t.Context(), ledger.Command{Create: &ledger.Create{
		PlanID: ledger.NewID(time.Now()), Plan: plan, Terms: ledger.Terms{TTL: ledger.MaxTTL},
	}})
	r.want(err, "")
	r.untilGone("never planned")
	if !r.has("needed") {
		t.Fatal("an open plan's file was dropped")
	}

	ended, err := r.Do(t.Context(), ledger.Command{Cancel: &ledger.Review{PlanID: made.ID}})
	r.want(err, "")
	r.want(r.Restart(), "")
	if r.untilGone("needed"); r.Now().Sub(ended.Updated) < ledger.KeepFilesFor {
		t.Errorf("the file was dropped %s after its plan ended", r.Now().Sub(ended.Updated))
	}
}
