package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/connectors/jira"
	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/planner"
	"github.com/planledger/planledger/projections"
	"github.com/planledger/planledger/test/bench/lab"
)

const (
	plannersAtOnce = 128
	concurrency    = "64"
	// commentsAnIssue keeps the simulator small, and gives each target a line.
	commentsAnIssue = 5
	// stretches is how many parts of a drain are timed apart.
	stretches = 5
)

// queue plans n queued writes, which intent makes from their numbers.
func (t *trial) queue(ctx context.Context, n int, intent func(int) ledger.Intent) (first ledger.ID, err error) {
	connector, err := jira.New(jira.Config{BaseURL: t.site.URL, Email: t.site.Email, Token: simulator.Token, Projects: []string{"ENG"}})
	if err != nil {
		return "", err
	}
	l := t.Client()
	defer l.Close()
	p := planner.Planner{Ledger: l, Drivers: ledger.Drivers{{
		Name: jira.Name, Operations: jira.Operations(), Open: func() (ledger.Connector, error) { return connector, nil },
	}}}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(plannersAtOnce)
	for i := range n {
		g.Go(func() error {
			result, err := p.Plan(ctx, intent(i), ledger.Terms{Queue: true})
			if i == 0 && err == nil {
				first = result.Record.ID
			}
			return err
		})
	}
	err = g.Wait()
	return first, err
}

// comments spreads numbered comments over the issues.
func comments(keys []string) func(int) ledger.Intent {
	return func(i int) ledger.Intent {
		return ledger.Intent{Operation: "comment.add", Key: keys[i%len(keys)], Input: fmt.Appendf(nil, `{"text":"Build %d **passed**."}`, i)}
	}
}

// drain has one applier apply n plans. It gives the rate of the whole, the rate
// of each stretch, and the applier's peak memory.
func (t *trial) drain(ctx context.Context, n int) (rate float64, rates []string, memory lab.Megabytes, err error) {
	l := t.Client()
	defer l.Close()
	views := projections.Client{Ledger: l}
	before, err := views.Status(ctx)
	if err != nil {
		return 0, nil, 0, err
	}
	began := time.Now()
	applier, err := t.Start(ctx, os.Stderr, "applier", "--concurrency", concurrency, "--log-level", "warn")
	if err != nil {
		return 0, nil, 0, err
	}
	defer func() { err = errors.Join(err, applier.Stop()) }()
	for last, lastAt := 0, began; last < n; time.Sleep(100 * time.Millisecond) {
		now, err := views.Status(ctx)
		if err != nil || now.Counts[ledger.Failed]+now.Counts[ledger.Uncertain] > 0 {
			return 0, nil, 0, errors.Join(fmt.Errorf("the drain went wrong: %v", now.Counts), err)
		}
		if done := now.Counts[ledger.Applied] - before.Counts[ledger.Applied]; done >= (len(rates)+1)*n/stretches {
			rates = append(rates, fmt.Sprintf("%.0f", float64(done-last)/time.Since(lastAt).Seconds()))
			last, lastAt = done, time.Now()
			rate = float64(done) / time.Since(began).Seconds()
		}
	}
	return rate, rates, lab.PeakMemory(applier.PID()), nil
}

func (t *trial) backlog(ctx context.Context) error {
	keys := t.issues(t.plans / commentsAnIssue)
	began := time.Now()
	if _, err := t.queue(ctx, t.plans, comments(keys)); err != nil {
		return err
	}
	t.table.Add(fmt.Sprintf("Planning %d queued Jira comments", t.plans), fmt.Sprintf("%.0f a second", float64(t.plans)/time.Since(began).Seconds()), "")
	rate, rates, applier, err := t.drain(ctx, t.plans)
	if err != nil {
		return err
	}
	t.table.Add("Draining them through one applier", fmt.Sprintf("%.0f a second; by fifths %s", rate, strings.Join(rates, ", ")), "steady")
	t.table.Add("The host's peak, from the first plan to the last", lab.PeakMemory(t.HostPID(ctx)).String(), "under 300 MB")
	t.table.Add("The applier's peak", applier.String(), "under 60 MB")
	return t.disk(ctx)
}

// blocked drains the same work three times: alone, beside plans that await
// approval, and beside those and plans whose one target is claimed.
func (t *trial) blocked(ctx context.Context) error {
	n := t.plans / 10
	policy := ledger.Policy{Claim: ledger.Duration(time.Hour), Rules: []ledger.Rule{{Operation: ledger.Names{"field.update"}, Effect: ledger.Approve}}}
	if err := t.SetPolicy(ctx, policy); err != nil {
		return err
	}
	for _, c := range []struct {
		beside string
		block  func(context.Context, int) error
	}{
		{"alone", func(context.Context, int) error { return nil }},
		{fmt.Sprintf("behind %d that await approval", n), t.awaitApproval},
		{fmt.Sprintf("behind those and %d on one busy target", n), t.crowdOneTarget},
	} {
		if err := c.block(ctx, n); err != nil {
			return err
		}
		if _, err := t.queue(ctx, n, comments(t.issues(n/commentsAnIssue))); err != nil {
			return err
		}
		rate, _, _, err := t.drain(ctx, n)
		if err != nil {
			return err
		}
		t.table.Add(fmt.Sprintf("Draining %d comments, %s", n, c.beside), fmt.Sprintf("%.0f a second", rate), "alike")
	}
	return nil
}

func (t *trial) awaitApproval(ctx context.Context, n int) error {
	keys := t.issues(n / commentsAnIssue)
	_, err := t.queue(ctx, n, func(i int) ledger.Intent {
		return ledger.Intent{Operation: "field.update", Key: keys[i%len(keys)], Input: fmt.Appendf(nil, `{"labels":{"add":["build-%d"]}}`, i)}
	})
	return err
}

func (t *trial) crowdOneTarget(ctx context.Context, n int) error {
	holder, err := t.queue(ctx, n+1, comments(t.issues(1)))
	if err != nil {
		return err
	}
	l := t.Client()
	defer l.Close()
	_, _, err = l.Claim(ctx, ledger.ClaimRequest{PlanID: holder, Claimant: ledger.Claimant{Token: ledger.NewID(time.Now())}})
	return err
}
