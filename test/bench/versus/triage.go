package main

import (
	"context"
	"fmt"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/test/bench/lab"
)

const triageIssues = 200

// triage comments on, assigns and moves many issues, beside jr at its best number of processes.
func (c *contest) triage(ctx context.Context) error {
	return c.withSite(ctx, simulator.Cloud, slowRequest, nil, func(s *site) error {
		sides := []func(context.Context, []string) error{s.triage}
		if c.jr != "" {
			best, err := c.tuneJR(ctx, s)
			if err != nil {
				return err
			}
			sides = append(sides, jrTriage(s.jr(c.jr), best))
		}
		var times, requests [2]lab.Samples
		for range c.rounds {
			for i, side := range sides {
				took, err := s.timeTriage(ctx, triageIssues, side)
				if err != nil {
					return err
				}
				times[i], requests[i] = append(times[i], took), append(requests[i], float64(s.Faults.Counts().Requests)/triageIssues)
			}
		}
		c.beside(fmt.Sprintf("Comment, assign and move %d issues at 100 ms, s; jr", triageIssues), "%.2f", times[0], times[1], "JR", "at most 0.5")
		c.beside("Its requests an issue; jr", "%.2f", requests[0], requests[1], "JR", "at most 4.3 requests")
		return nil
	})
}

// tuneJR finds jr's best number of processes. One issue goes first, to fill its caches.
func (c *contest) tuneJR(ctx context.Context, s *site) (best int, err error) {
	if _, err := s.timeTriage(ctx, 1, jrTriage(s.jr(c.jr), 1)); err != nil {
		return 0, err
	}
	least, tries := math.Inf(1), ""
	for _, processes := range []int{32, 64, 100, triageIssues} {
		took, err := s.timeTriage(ctx, triageIssues, jrTriage(s.jr(c.jr), processes))
		if err != nil {
			return 0, err
		}
		if tries += fmt.Sprintf(" %d: %.1f s;", processes, took); took < least {
			least, best = took, processes
		}
	}
	c.settings = append(c.settings, fmt.Sprintf("jr's triage, by its number of processes:%s it ran with %d.", tries, best))
	return best, nil
}

func jrTriage(jr lab.Program, processes int) func(context.Context, []string) error {
	return func(ctx context.Context, keys []string) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(processes)
		for _, key := range keys {
			group.Go(func() error {
				for _, args := range [][]string{
					{"issue", "comment", "add", key, triageComment}, {"issue", "assign", key, triageAssignee}, {"issue", "move", key, triageStatus},
				} {
					if out, err := jr.Command(ctx, args...).CombinedOutput(); err != nil {
						return fmt.Errorf("jr %v: %w: %s", args, err, out)
					}
				}
				return nil
			})
		}
		return group.Wait()
	}
}

// beside is [contest.compare] for a peer that is measured only if a variable names it.
func (c *contest) beside(measure, format string, ours, theirs lab.Samples, variable, target string) {
	if len(theirs) == 0 {
		c.table.Add(measure, ours.Spread(format), "not measured: "+variable+" is not set", "", target)
		return
	}
	c.compare(measure, format, ours, theirs, target)
}
