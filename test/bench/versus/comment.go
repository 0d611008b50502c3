package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/test/bench/lab"
)

// commenter adds a comment. It is nil for a peer that was not given.
type commenter func(ctx context.Context, key, text string) (time.Duration, error)

// comment adds one comment from a shell, beside both peers, and over MCP. jira-cli has no MCP server.
func (c *contest) comment(ctx context.Context) error {
	err := c.withSite(ctx, simulator.Cloud, 0, nil, func(s *site) error {
		return c.fromShell(ctx, s, "on loopback", 30, "at most 0.5")
	})
	if err != nil {
		return err
	}
	return c.withSite(ctx, simulator.Cloud, slowRequest, nil, func(s *site) error {
		return errors.Join(c.fromShell(ctx, s, "at 100 ms", 3, "at most 4 requests"), c.overMCP(ctx, s))
	})
}

func (c *contest) fromShell(ctx context.Context, s *site, where string, comments int, target string) error {
	config := filepath.Join(s.home.Dir, "jira-cli.yml")
	text := fmt.Sprintf("installation: Cloud\nauth_type: basic\nserver: %s\nlogin: %s\nproject: {key: ENG, type: classic}\n", s.distant.URL, s.Email)
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		return err
	}
	times, requests, err := c.timeComments(ctx, s, comments, s.home.Comment,
		shellCommenter(s.peer(c.jiraCLI, "JIRA_CONFIG_FILE="+config), "--no-input"), shellCommenter(s.jr(c.jr)))
	if err != nil {
		return err
	}
	for i, peer := range [][2]string{{"jira-cli", "JIRA_CLI"}, {"jr", "JR"}} {
		measure := fmt.Sprintf("A comment from a shell, %s, ms; %s (requests: %.0f to %.0f)", where, peer[0], requests[0], requests[i+1])
		c.beside(measure, "%.1f", times[0], times[i+1], peer[1], target)
	}
	return nil
}

func shellCommenter(peer lab.Program, flags ...string) commenter {
	if peer.Path == "" {
		return nil
	}
	return func(ctx context.Context, key, text string) (time.Duration, error) {
		ran, err := peer.Run(ctx, append([]string{"issue", "comment", "add", key, text}, flags...)...)
		return ran.Took, err
	}
}

var planID = regexp.MustCompile(`planId\\?":\s*\\?"(\w+)`)

func (c *contest) overMCP(ctx context.Context, s *site) (err error) {
	session, err := s.home.StartMCP(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	commenters := []commenter{func(_ context.Context, key, text string) (time.Duration, error) {
		began := time.Now()
		plan, err := session.Tool("jira_write_plan", fmt.Sprintf(`{"operation":"comment.add","key":%q,"input":{"text":%q}}`, key, text))
		id := planID.FindSubmatch(plan)
		if id == nil {
			return 0, errors.Join(err, fmt.Errorf("no plan in %.500s", plan))
		}
		_, err = session.Tool("jira_write_apply", fmt.Sprintf(`{"planId":%q}`, id[1]))
		return time.Since(began), err
	}, nil}
	if c.jr != "" {
		peer, failure := s.jr(c.jr).StartMCP(ctx, "serve")
		if failure != nil {
			return failure
		}
		defer func() { err = errors.Join(err, peer.Close()) }()
		commenters[1] = func(_ context.Context, key, text string) (time.Duration, error) {
			began := time.Now()
			_, err := peer.Tool("issue_comment_add", fmt.Sprintf(`{"key":%q,"body":%q}`, key, text))
			return time.Since(began), err
		}
	}
	times, requests, err := c.timeComments(ctx, s, 3, commenters...)
	if err == nil {
		measure := fmt.Sprintf("A comment over MCP, at 100 ms, ms; jr (requests: %.0f to %.0f)", requests[0], requests[1])
		c.beside(measure, "%.1f", times[0], times[1], "JR", "at most 4 requests")
	}
	return err
}

// timeComments gives each commenter's median of each round, and its requests for a comment in the last round.
func (c *contest) timeComments(ctx context.Context, s *site, comments int, commenters ...commenter) (medians []lab.Samples, requests []float64, err error) {
	medians, requests = make([]lab.Samples, len(commenters)), make([]float64, len(commenters))
	for range c.rounds {
		for i, comment := range commenters {
			if comment == nil {
				continue
			}
			s.Faults.Reset()
			times, err := lab.Times(comments, func(n int) (time.Duration, error) {
				return comment(ctx, s.issues(1)[0], fmt.Sprintf("Fixed in build %d.", n))
			})
			if err != nil {
				return nil, nil, err
			}
			counts := s.Faults.Counts()
			if counts.Writes != comments {
				return nil, nil, fmt.Errorf("%d comments made %d writes", comments, counts.Writes)
			}
			medians[i], requests[i] = append(medians[i], times.Median()), float64(counts.Requests)/float64(comments)
		}
	}
	return medians, requests, nil
}
