package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/planledger/planledger/connectors/fault"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/internal/sleep"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/audit"
	"github.com/planledger/planledger/projections"
	"github.com/planledger/planledger/test/residue"
)

const (
	// triesForStage is how many erasures may pass before one must have been killed at a stage.
	triesForStage = 40
	// writeTime is how long the site takes over a write, so that some are in flight when an erasure begins.
	writeTime = 100 * time.Millisecond
	// writesBetween is how many writes the site must store between two erasures.
	writesBetween = 8
	// busyIssues take the other comments. The texts go to ENG-1.
	busyIssues = 16
)

// erasing is a run in which texts are erased, and hosts killed as they do it, while appliers work.
type erasing struct {
	*run
	site   erasureSite
	random *rand.Rand
	// texts have all been erased, and checkpoints were taken before each erasure.
	texts, checkpoints []string
	kills              map[stage]int
	// comments is how many the ledger has acknowledged beside the texts.
	comments int
}

// runErasure kills the ledger at each stage of an erasure. With a released program, that one stores the first text.
func runErasure(ctx context.Context, o options, released string) error {
	current := o.program
	if released != "" {
		o.program = released
	}
	return within(ctx, o, func(ctx context.Context, r *run) error {
		fmt.Printf("\n== Erasure: seed %d, %d appliers, %s\n", o.seed, o.appliers, r.ledger.describe())
		e := &erasing{run: r, site: r.ledger.(erasureSite), random: rand.New(rand.NewPCG(o.seed, 0)), kills: map[stage]int{}}
		for range 1 + busyIssues {
			r.sites.jira.Add(jirasim.Seed{Project: "ENG"})
		}
		if released != "" {
			if err := e.eraseReleased(ctx, current); err != nil {
				return err
			}
		}
		r.sites.jira.Faults.Choose(func(request fault.Request) fault.Fault {
			if request.Write {
				sleep.For(ctx, writeTime)
			}
			return fault.Fault{}
		})
		r.startFleet(ctx)
		stop := e.keepCommenting(ctx)
		err := e.killAtEachStage(ctx)
		if team, ok := r.ledger.(*teamLedger); ok && err == nil {
			err = errors.Join(e.withNodeDown(ctx, team, true), e.withNodeDown(ctx, team, false))
		}
		if stop(); err == nil {
			err = e.judgeErasures(ctx)
		}
		r.fleet.retire()
		return errors.Join(append(r.mishaps, err)...)
	})
}

// eraseReleased has the released program store a text, and the current one erase it.
func (e *erasing) eraseReleased(ctx context.Context, current string) error {
	text := residue.NewText()
	var planned answer
	out, err := e.command(ctx, asPlanner, "planner", "jira", "write-plan", "--operation", "comment.add", "--key", "ENG-1", "--set", "text="+text).Output()
	if err = errors.Join(err, ledger.Unmarshal(out, &planned)); err == nil {
		out, err = e.command(ctx, asPlanner, "planner", "apply", string(planned.PlanID)).Output()
	}
	if err == nil {
		out, err = e.command(ctx, asPerson, "person", "audit", "checkpoint").Output()
	}
	if err != nil {
		return fmt.Errorf("the released program: %w: %s", err, out)
	}
	e.checkpoints, e.program = append(e.checkpoints, string(out)), current
	if err := e.site.replaceProgram(ctx, current); err != nil {
		return err
	}
	// These would start a host of the released program.
	e.planner.Ledger, e.person = e.ledger.connect(asPlanner), e.ledger.connect(asPerson)
	context.AfterFunc(ctx, e.planner.Ledger.Close)
	context.AfterFunc(ctx, e.person.Close)
	if _, err := e.erase(ctx, text); err != nil {
		return err
	}
	fmt.Println("A text that the released program stored is erased")
	return e.awaitGone(ctx, text)
}

func (e *erasing) comment(ctx context.Context, key, text string) (id ledger.ID, err error) {
	intent := ledger.Intent{Operation: "comment.add", Key: key, Input: ledger.MustJSON(map[string]string{"text": text})}
	terms := ledger.Terms{Queue: true, IdempotencyKey: string(ledger.NewID(time.Now()))}
	err = retryOutages(ctx, func() error {
		planned, err := e.planner.Plan(ctx, intent, terms)
		if err == nil {
			id = planned.Record.ID
		}
		return err
	})
	return id, err
}

func (e *erasing) keepCommenting(ctx context.Context) (stop func()) {
	going, cancel := context.WithCancel(ctx)
	var planning sync.WaitGroup
	planning.Go(func() {
		for ; sleep.For(going, 20*time.Millisecond); e.comments++ {
			if _, err := e.comment(ctx, fmt.Sprint("ENG-", 2+e.comments%busyIssues), nonce(e.comments)); err != nil {
				e.mishap(fmt.Errorf("planning a comment: %w", err))
				return
			}
		}
	})
	return func() {
		cancel()
		planning.Wait()
	}
}

// plant has a new text written to the site, and finds it in the ledger's files.
func (e *erasing) plant(ctx context.Context) (text string, err error) {
	enough := len(e.sites.jira.Writes()) + writesBetween
	if err := await(ctx, "the appliers to write", func() bool { return len(e.sites.jira.Writes()) >= enough }); err != nil {
		return "", err
	}
	text = residue.NewText()
	id, err := e.comment(ctx, "ENG-1", text)
	if err == nil {
		err = retryOutages(ctx, func() error {
			_, err := e.person.Await(ctx, id)
			return err
		})
	}
	if err != nil {
		return "", err
	}
	checkpoint, err := e.command(ctx, asPerson, "person", "audit", "checkpoint").Output()
	if err != nil {
		return "", fmt.Errorf("audit checkpoint: %w: %s", err, checkpoint)
	}
	e.checkpoints = append(e.checkpoints, string(checkpoint))
	if files, err := residue.Find(e.dir, text); err != nil || len(files) == 0 {
		return "", errors.Join(err, errors.New("the search does not find a text that has not been erased"))
	}
	return text, nil
}

func (e *erasing) erase(ctx context.Context, text string) (done audit.Erased, err error) {
	eraser := audit.NewEraser(e.person, audit.Selection{Text: text, Holds: projections.Holds(text)})
	choice, err := eraser.Choose(ctx)
	if err != nil || len(choice.Events) == 0 {
		return done, err
	}
	return eraser.Erase(ctx, choice, "chaos")
}

// awaitGone asks nothing of the ledger but that it answer.
func (e *erasing) awaitGone(ctx context.Context, text string) (err error) {
	if _, err := e.status(ctx); err != nil {
		return err
	}
	e.texts = append(e.texts, text)
	var files []string
	gone := await(ctx, "the text to go", func() bool {
		files, err = residue.Find(e.dir, text)
		return err != nil || len(files) == 0
	})
	if gone != nil {
		return fmt.Errorf("%w from %v", gone, files)
	}
	return err
}

func (e *erasing) killAtEachStage(ctx context.Context) error {
	for _, wanted := range stages() {
		for tries := 0; e.kills[wanted] == 0; tries++ {
			if tries == triesForStage {
				return fmt.Errorf("none of %d kills came while the erasure was %s", tries, wanted)
			}
			if err := e.killOnce(ctx, wanted); err != nil {
				return fmt.Errorf("killing an erasure that is %s: %w", wanted, err)
			}
		}
	}
	return nil
}

func (e *erasing) killOnce(ctx context.Context, wanted stage) error {
	text, err := e.plant(ctx)
	if err != nil {
		return err
	}
	v, err := e.site.victim(ctx, e.random)
	if err != nil {
		return err
	}
	asking, dropClient := context.WithCancel(ctx)
	defer dropClient()
	watch, ended := watchErasure(v.folder), make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = e.erase(asking, text) // Its client ends with the host, so only the ledger can finish it.
	}()
	reached := watch.suspendAt(wanted, v.process, ended, e.random)
	dropClient()
	<-ended
	if err := v.kill(ctx); err != nil {
		return err
	}
	e.kills[reached]++
	fmt.Printf("Killed %s while the erasure was %s\n", v.name, reached)
	if reached == asked {
		// It may not have been recorded, so its person asks again.
		err = retryOutages(ctx, func() error {
			_, err := e.erase(ctx, text)
			if ledger.CodeOf(err) == ledger.Conflict {
				return nil
			}
			return err
		})
	}
	return errors.Join(err, e.awaitGone(ctx, text))
}

// withNodeDown erases while a follower is down, which has the text or has never seen it.
func (e *erasing) withNodeDown(ctx context.Context, team *teamLedger, hasText bool) error {
	leader, err := team.Leader(ctx)
	if err = errors.Join(err, team.AwaitHealthy(ctx)); err != nil {
		return err
	}
	down := pick(e.random, team.Others(leader)...)
	if !hasText {
		down.Kill()
	}
	text, err := e.plant(ctx)
	if down.Kill(); err != nil {
		return err
	}
	if files, err := residue.Find(down.Folder, text); err != nil || len(files) > 0 != hasText {
		return errors.Join(err, fmt.Errorf("the node that is down has the text in %v", files))
	}
	done, err := e.erase(ctx, text)
	if name := filepath.Base(down.Folder); err != nil || !slices.Equal(done.Unerased, []string{name}) {
		return errors.Join(err, fmt.Errorf("%s is down, and the erasure named %v", name, done.Unerased))
	}
	if err := team.revive(ctx, down); err != nil {
		return err
	}
	if err := team.AwaitMetric(ctx, down, "erased", leader.Metric(ctx, "erased")); err != nil {
		return err
	}
	fmt.Printf("A node that was down has caught up without the text; it had seen it: %t\n", hasText)
	return e.awaitGone(ctx, text)
}

// judgeErasures compares the site with what was acknowledged, and verifies the ledger from its disks.
func (e *erasing) judgeErasures(ctx context.Context) (err error) {
	if err := errors.Join(e.awaitQuiet(ctx), e.ledger.restart(ctx)); err != nil {
		return err
	}
	writes := map[string]int{}
	for _, w := range e.sites.record() {
		writes[w.Key]++
	}
	for n := range e.comments {
		if writes[nonce(n)] != 1 {
			err = errors.Join(err, fmt.Errorf("the site stored %s %d times", nonce(n), writes[nonce(n)]))
		}
	}
	status, statusErr := e.status(ctx)
	if want, stored := e.comments+len(e.texts), len(e.sites.record()); statusErr != nil || status.Counts[ledger.Applied] != want || stored != want {
		err = errors.Join(err, statusErr, fmt.Errorf("%d writes were asked for, the site stored %d, and the ledger has %v", want, stored, status.Counts))
	}
	args := []string{"audit", "verify"}
	for i, checkpoint := range e.checkpoints {
		path := filepath.Join(e.dir, fmt.Sprint("checkpoint-", i))
		args, err = append(args, "--checkpoint", path), errors.Join(err, os.WriteFile(path, []byte(checkpoint), 0o600))
	}
	if out, failure := e.command(ctx, asPerson, "person", args...).CombinedOutput(); failure != nil {
		err = errors.Join(err, fmt.Errorf("audit verify: %w: %s", failure, out))
	}
	for _, text := range e.texts {
		if files, failure := residue.Find(e.dir, text); failure != nil || len(files) > 0 {
			err = errors.Join(err, failure, fmt.Errorf("an erased text is back in %v", files))
		}
	}
	if err == nil {
		fmt.Printf("%d texts are in no file, %d other writes were each made once, and the ledger verifies against %d earlier checkpoints\n",
			len(e.texts), e.comments, len(e.checkpoints))
	}
	return err
}
