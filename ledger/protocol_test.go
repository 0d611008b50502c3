package ledger_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/planledger/planledger/ledger"
)

// older is a person whose program speaks the first protocol.
var older = ledger.Caller{Name: "ana", Person: true, Protocol: ledger.FirstProtocol}

func newerPolicies() map[string]ledger.Policy {
	return map[string]ledger.Policy{
		"automation":  {Automation: []string{"bot"}},
		"attribution": {Attribution: true},
		"approvers":   {Rules: []ledger.Rule{{Project: ledger.Names{"OPS"}, Effect: ledger.Approve, Approvers: ledger.Names{"ana"}}}},
		"secrets":     {Secrets: &ledger.Secrets{Patterns: []ledger.SecretPattern{{Name: "ticket", Regex: "T-[0-9]+"}}}},
		"site":        {Rules: []ledger.Rule{{Site: ledger.Names{"https://other.example"}, Effect: ledger.Deny}}},
		"O*S":         {Rules: []ledger.Rule{{Project: ledger.Names{"O*S"}, Effect: ledger.Deny}}},
		"*-bot":       {Caps: []ledger.Cap{{Actor: ledger.Names{"*-bot"}, Writes: 1, Per: ledger.Duration(time.Hour)}}},
	}
}

func TestAnOlderProgramNeitherSetsNorWorksUnderAPolicyThatItWouldMisread(t *testing.T) {
	for what, policy := range newerPolicies() {
		w := newWorld(t)
		waiting, sent, doubted := w.plan(write("1", "a", "x"), ledger.Terms{}), w.plan(write("2", "a", "x"), ledger.Terms{}),
			w.plan(write("3", "a", "x"), ledger.Terms{})
		w.must(older, w.claim(sent))
		w.run(doubted, lost)
		if refusal := w.refused(ledger.SetupRequired, older, ledger.Command{SetPolicy: &policy}); !strings.Contains(refusal.Message, what) {
			t.Errorf("the refusal does not name %s: %s", what, refusal.Message)
		}
		w.policy(policy)
		w.refused(ledger.SetupRequired, older, w.create(write("4", "a", "x"), ledger.Terms{}))
		w.refused(ledger.SetupRequired, older, w.claim(waiting))
		w.refused(ledger.SetupRequired, older, ledger.Command{Refuse: &ledger.Refusal{PlanID: waiting, Failure: rejected.Failure}})
		w.refused(ledger.SetupRequired, older, w.noTrace(doubted, true))
		// What it has sent is recorded all the same, and the refusals have cost no plan.
		w.must(older, w.outcome(sent, landed))
		w.run(waiting, landed)
	}
}

func TestAnOlderProgramReplacesOnlyAPolicyThatItCanShow(t *testing.T) {
	w := newWorld(t)
	plain := ledger.Command{SetPolicy: &ledger.Policy{Rules: []ledger.Rule{{Project: ledger.Names{"OP*", "*"}, Effect: ledger.Allow}}}}
	w.policy(newerPolicies()["secrets"])
	w.refused(ledger.SetupRequired, older, plain)
	w.policy(newerPolicies()["O*S"])
	w.must(older, plain)
	w.must(older, w.create(write("1", "a", "x"), ledger.Terms{}))
}

// A key that is added must be refused to older programs, in Policy.unknownKey, and then listed here.
func TestEveryPolicyKeyHasAProtocol(t *testing.T) {
	for kind, want := range map[reflect.Type]string{
		reflect.TypeFor[ledger.Policy]():  "Fields RequireReason Elicitation Watch Automation Claim Settle Rules Caps Secrets Files Attribution",
		reflect.TypeFor[ledger.Rule]():    "Name Site Project Operation Field Status Actor StepsOver Effect Approvers",
		reflect.TypeFor[ledger.Cap]():     "Actor Writes Per",
		reflect.TypeFor[ledger.Secrets](): "Patterns Allow",
	} {
		for field := range kind.Fields() {
			if !strings.Contains(" "+want+" ", " "+field.Name+" ") {
				t.Errorf("%s.%s is new: raise ledger.Protocol, and refuse the key to older programs", kind, field.Name)
			}
		}
	}
}

func TestAnOlderProgramsCommandsMakeOnlyEventsThatItsOwnVersionFolds(t *testing.T) {
	w := newWorld(t)
	steps := w.family()
	expires := w.Record(steps[2]).ExpiresAt
	w.must(older, w.claim(steps[0]))
	if got := w.Record(steps[2]).ExpiresAt; !got.Equal(expires) {
		t.Errorf("the set was prolonged, from %s to %s", expires, got)
	}
	w.must(older, w.outcome(steps[0], lost))
	w.must(older, ledger.Command{Resolve: &ledger.Resolve{PlanID: steps[0], Receipt: &ledger.Receipt{}}})
	key := &ledger.Receipt{Created: &ledger.Target{ID: "77"}}
	w.refused(ledger.AlreadyApplied, older, ledger.Command{Resolve: &ledger.Resolve{PlanID: steps[0], Receipt: key}})

	secrets := newerPolicies()["secrets"]
	for _, e := range []*ledger.Event{{Policy: &secrets}, {Prolongs: true}, {PlanID: steps[0], Verdict: true, Receipt: key}} {
		if w.Admits(e, older) == nil || w.Admits(e, person) != nil {
			t.Errorf("only a current program may import %s", ledger.MustJSON(e))
		}
	}
}

func TestAnOlderProgramDoesNotSettleANewerPlan(t *testing.T) {
	w := newWorld(t)
	w.run(w.plan(write("9", "a", "x"), ledger.Terms{}), landed)
	newer := write("1", "a", "x")
	newer.Derivation = 2
	theirs, its := w.plan(newer, ledger.Terms{}), w.plan(write("2", "a", "x"), ledger.Terms{})
	w.run(theirs, lost)
	w.run(its, lost)
	w.pass(time.Hour)
	w.refused(ledger.SetupRequired, older, w.noTrace(theirs, true))
	w.must(older, w.noTrace(its, true))
	w.want(its, ledger.Failed)
	w.must(agent, w.noTrace(theirs, true))
	w.want(theirs, ledger.Failed)
}

func TestATeamsProtocolNeverFallsAndIsNotInheritedByANewTeam(t *testing.T) {
	w := newWorld(t)
	w.append([]*ledger.Event{{Type: ledger.FenceEvent, Protocol: 2}, {Type: ledger.FenceEvent}})
	w.fold()
	if w.reload(); w.TeamProtocol() != 2 {
		t.Errorf("the team speaks %d", w.TeamProtocol())
	}
	w.append([]*ledger.Event{{Type: ledger.MemberAddedEvent, Member: &ledger.Member{Name: "admin", Key: "k", Founder: true}}})
	if w.TeamProtocol() != ledger.FirstProtocol {
		t.Errorf("a team of older nodes that imported the history speaks %d", w.TeamProtocol())
	}
}
