package acceptance_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/connectors/fault"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/client"
	"github.com/planledger/planledger/ledger/planner"
	"github.com/planledger/planledger/test/cluster"
	"github.com/planledger/planledger/test/hooktest"
	"github.com/planledger/planledger/test/memory"
	"github.com/planledger/planledger/test/programtest"
)

// notifyTo sets the user up to tell each hook, and any other entries of the list.
func notifyTo(t *testing.T, u *programtest.User, hooks []*hooktest.Hook, others ...string) {
	t.Helper()
	for i, hook := range hooks {
		others = append(others, fmt.Sprintf("{webhook: %q, secretEnv: HOOK_%d}", hook.URL, i))
		u.Setenv(fmt.Sprintf("HOOK_%d=%s", i, hook.Secret))
	}
	noError(t, os.MkdirAll(u.Home, 0o700))
	noError(t, os.WriteFile(filepath.Join(u.Home, "config.yaml"), []byte("notify:\n- "+strings.Join(others, "\n- ")+"\n"), 0o600))
}

func startNotifier(u *programtest.User, flags ...string) *programtest.Process {
	return u.Start(append([]string{"notify"}, flags...)...).Expect(`"endpoints"`)
}

func scrape(t *testing.T, p *programtest.Process) string {
	t.Helper()
	address := regexp.MustCompile(`serving metrics and health","address":"([^"]+)`)
	programtest.Eventually(t, "the address of the metrics", func() bool { return address.MatchString(p.Stderr()) })
	reply, err := http.Get("http://" + address.FindStringSubmatch(p.Stderr())[1] + "/metrics")
	noError(t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	noError(t, err)
	return string(text)
}

func wantNotices(t *testing.T, got []hooktest.Notice, want ...string) {
	t.Helper()
	var told []string
	for _, n := range got {
		told = append(told, n.Type+" "+string(n.Data.PlanID))
	}
	if !slices.Equal(told, want) {
		t.Fatalf("told %q, want %q", told, want)
	}
}

func TestEveryEventIsToldInOrderThoughNotifierAndLeaderAreKilled(t *testing.T) {
	t.Parallel()
	const events = 1000
	ctx, nodes, u := t.Context(), programtest.NewTeam(t, 3), programtest.New(t)
	killed := make(chan struct{})
	hook := hooktest.Start(t, func(count int) {
		if count == events/3 {
			select {
			case <-killed:
			case <-ctx.Done():
			}
		}
	})
	notifyTo(t, u, []*hooktest.Hook{hook})
	u.As(nodes.Admin).SetPolicy("rules: [{effect: approve}]")
	ada, notifier := nodes.Credentials("ada", ledger.PlannerRole), u.As(nodes.Credentials("teller", ledger.AuditorRole))
	_ = u.As(ada).Run("notify").Fails(ledger.Forbidden)
	startNotifier(notifier).Kill()

	c, err := cluster.Connect(ada, false)
	noError(t, err)
	defer c.Close()
	plans, want := planner.Planner{Ledger: c, Drivers: new(memory.Remote).Drivers()}, make([]uint64, events)
	var planning errgroup.Group
	planning.SetLimit(32)
	for i := range events {
		planning.Go(func() error {
			made, err := plans.Plan(ctx, memory.Intent("field.set", fmt.Sprint("item-", i), "title", "New"), ledger.Terms{})
			if err == nil {
				want[i] = made.Record.Seq()
			}
			return err
		})
	}
	noError(t, planning.Wait())
	slices.Sort(want)

	// The first is killed with a notice in the air, together with the leader. The second stands by until then.
	first := startNotifier(notifier)
	programtest.Eventually(t, "a third of the notices", func() bool { return len(hook.Notices()) >= events/3 })
	second := startNotifier(notifier)
	leader, err := nodes.Leader(ctx)
	noError(t, err)
	first.Kill()
	leader.Kill()
	close(killed)

	programtest.Eventually(t, "the last notice", func() bool {
		all := hook.Notices()
		return all[len(all)-1].Data.Position == want[events-1]
	})
	var told []uint64
	for _, n := range hook.Notices() {
		if told = append(told, n.Data.Position); n.ID != strconv.FormatUint(n.Data.Position, 10) {
			t.Fatalf("the id is not the position: %s", n.Body)
		}
	}
	// Each of the two kills may repeat one.
	if count := len(told); count > events+2 || !slices.Equal(slices.Compact(told), want) {
		t.Fatalf("%d notices came for %d events, or out of order: %v\n%s", count, events, told, second.Stderr())
	}
}

func TestWhatNeedsAPersonIsToldAndASetIsOneMessage(t *testing.T) {
	t.Parallel()
	u, hook, down := programtest.New(t), hooktest.Start(t, nil), hooktest.Start(t, nil)
	sim := u.Jira(jirasim.Options{})
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	t.Cleanup(silent.Close)
	down.Status.Store(http.StatusServiceUnavailable)
	notifyTo(t, u, []*hooktest.Hook{hook, down}, fmt.Sprintf("{webhook: %q, secretEnv: HOOK_0}", silent.URL))
	u.SetPolicy("rules: [{name: words, operation: comment.add, effect: approve}]")
	u.Plan("comment.add", "ENG-1", "text=From before there was an endpoint")
	notifier := startNotifier(u, "--listen", "127.0.0.1:0", "--url", "https://plans.example.com")

	held := u.Plan("comment.add", "ENG-1", "text=Private words", "--reason=Private reason")
	set := func(operation, input string) string {
		var steps []string
		for range 4 {
			key := sim.Add(jirasim.Seed{Project: "ENG", Summary: "Old"})
			steps = append(steps, fmt.Sprintf(`{"operation": %q, "key": %q, "input": %s}`, operation, key, input))
		}
		return string(u.OK("plan", u.Write("set.json", `{"steps": [`+strings.Join(steps, ",")+"]}")).Result().PlanID)
	}
	heldSet := set("comment.add", `{"text": "Private words"}`)
	failedSet := set("field.update", `{"summary": "Private title"}`)
	sim.Faults.Choose(func(r fault.Request) fault.Fault {
		if r.Write {
			return fault.Fault{Kind: fault.FailBefore, Status: http.StatusBadRequest}
		}
		return fault.Fault{}
	})
	u.Run("apply", failedSet)
	sim.Faults.Heal()
	if failed := strings.Count(u.OK("audit", "log", "--type", "plan-failed").Stdout, "\n"); failed != 4 {
		t.Fatalf("%d steps failed", failed)
	}
	lost := u.Plan("field.update", "ENG-2", "summary=Private title")
	sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.DropRequest})
	u.Run("apply", lost)
	u.Run("reconcile")
	last := u.Plan("comment.add", "ENG-2", "text=The end")

	want := []string{
		"plan.awaiting-approval " + held, "set.awaiting-approval " + heldSet, "set.failed " + failedSet, "plan.uncertain " + lost,
		"plan.awaiting-approval " + last,
	}
	told := hook.Until(ledger.ID(last))
	wantNotices(t, told, want...)
	if s := told[0].Data; s.Rule != "words" || s.URL != "https://plans.example.com/#/plans/"+held || !slices.Equal(s.Keys, []string{"ENG-1"}) {
		t.Errorf("a plan is told as %s", told[0].Body)
	}
	if s := told[1].Data; s.Steps != 4 || s.Counts[ledger.AwaitingApproval] != 4 || told[2].Data.Code == "" {
		t.Errorf("sets are told as %s and %s", told[1].Body, told[2].Body)
	}
	for _, n := range told {
		if strings.Contains(n.Body, "Private") || n.Data.Summary != "" {
			t.Errorf("a plan's text was told unasked: %s", n.Body)
		}
	}
	metrics := scrape(t, notifier)
	for _, line := range []string{`planledger_build_info\{.*version=".+"\} 1`, `planledger_approval_age_seconds [0.]*[1-9]`, `result="sent"\} [45]`} {
		if !regexp.MustCompile(line).MatchString(metrics) {
			t.Errorf("no %s in:\n%s", line, metrics)
		}
	}

	// An erasure writes the stream anew. The endpoint that was down still gets all, and the other nothing twice.
	notifier.Signal(syscall.SIGTERM).Wait().OK()
	u.OK("cancel", held)
	erase(u, held)
	after := u.Plan("comment.add", "ENG-2", "text=After the erasure")
	down.Status.Store(0)
	startNotifier(u)
	for _, h := range []*hooktest.Hook{hook, down} {
		wantNotices(t, h.Until(ledger.ID(after)), append(want, "plan.awaiting-approval "+after)...)
	}
	if n := down.Notices()[0]; down.Refused.Load() == 0 || n.Data.Status != ledger.Cancelled {
		t.Errorf("after %d refusals, a late notice says %s", down.Refused.Load(), n.Body)
	}
}

func TestAGatewayNotifiesAndGoesOnAfterAnErasure(t *testing.T) {
	t.Parallel()
	nodes, u, hook := programtest.NewTeam(t, 3), programtest.New(t), hooktest.Start(t, nil)
	u.Jira(jirasim.Options{})
	notifyTo(t, u, []*hooktest.Hook{hook})
	admin, ada := u.As(nodes.Admin), u.As(nodes.Credentials("ada", ledger.PlannerRole))
	admin.SetPolicy("rules: [{effect: approve}]")
	gateway := u.As(nodes.Credentials("gateway", ledger.GatewayRole)).
		Start("gateway", "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0").Expect("}")
	page := programtest.Decode[struct{ URL string }](gateway.SoFar()).URL
	follower := ada.Start("audit", "follow")

	before := ada.Plan("comment.add", "ENG-1", "text=Private words")
	if n := hook.Until(ledger.ID(before))[0]; n.Data.URL != page+"/#/plans/"+before || n.Data.Actor != "ada" {
		t.Errorf("the gateway at %s told %s", page, n.Body)
	}
	follower.Expect(before)
	ada.OK("cancel", before)
	erase(admin, before)
	after := ada.Plan("comment.add", "ENG-1", "text=Other words")
	wantNotices(t, hook.Until(ledger.ID(after)), "plan.awaiting-approval "+before, "plan.awaiting-approval "+after)
	follower.Expect(`"ledger-erased"`).Expect(after).Expect("\n")
	wantChain(t, follower.Stdout(), ledger.Head{})
	if metrics := scrape(t, gateway); !strings.Contains(metrics, "planledger_build_info") {
		t.Errorf("the gateway's metrics are:\n%s", metrics)
	}
}

// wantChain requires whole lines that follow a head, each with the hash of the one before, and gives their heads.
func wantChain(t *testing.T, lines string, head ledger.Head) (heads []ledger.Head) {
	t.Helper()
	for line := range strings.Lines(lines[:strings.LastIndex(lines, "\n")+1]) {
		e, err := ledger.Decode([]byte(strings.TrimSuffix(line, "\n")))
		noError(t, err)
		noError(t, e.Follows(head))
		head, heads = e.Head(), append(heads, e.Head())
	}
	return heads
}

func TestAuditFollowGivesExactBytesAndResumes(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	u.Jira(jirasim.Options{})
	follower := u.Start("audit", "follow")
	// A terminal would be given these two escaped.
	follower.Expect(u.Plan("comment.add", "ENG-1", "text=right \u202e left \u009b"))
	u.OK("stop")
	follower.Expect(u.Plan("comment.add", "ENG-1", "text=Second")).Expect("\n")
	seen := wantChain(t, follower.Signal(syscall.SIGTERM).Wait().OK().Stdout, ledger.Head{})
	if !strings.Contains(follower.Stdout(), "\u202e") {
		t.Errorf("the text was changed: %s", follower.Stdout())
	}

	last, missed := seen[len(seen)-1], u.Plan("comment.add", "ENG-1", "text=Third")
	for _, after := range []string{fmt.Sprint(last.Seq), fmt.Sprintf("%d:%s", last.Seq, last.Hash)} {
		wantChain(t, u.Start("audit", "follow", "--after", after).Expect(missed).Expect("\n").Stdout(), last)
	}
	for _, after := range []string{"999", fmt.Sprintf("%d:%s", last.Seq, seen[0].Hash), "-1", ""} {
		if out := u.Run("audit", "follow", "--after="+after); out.Exit != ledger.InputInvalid.Exit() || out.Stdout != "" {
			t.Errorf("exit %d from %s", out.Exit, out)
		}
	}
}

func TestAnAuditorCannotMoveAnothersCursor(t *testing.T) {
	t.Parallel()
	nodes := programtest.NewTeam(t, 1)
	for _, member := range []struct {
		name     string
		role     ledger.Role
		position uint64
	}{{"eve", ledger.AuditorRole, 90}, {"gateway", ledger.GatewayRole, 1}, {"max", ledger.AuditorRole, 2}} {
		c, err := cluster.Connect(nodes.Credentials(member.name, member.role), false)
		noError(t, err)
		got, err := c.Lease(t.Context(), client.Lease{Name: "ops", Holder: member.name, Start: member.position})
		if c.Close(); err != nil || got != (client.Cursor{Position: member.position, Held: true}) {
			t.Errorf("%s got %+v, %v", member.name, got, err)
		}
	}
}
