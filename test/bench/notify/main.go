// Command notify times how soon a stored event reaches a webhook and a follower, beside an endpoint that never answers.
package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/planner"
	"github.com/planledger/planledger/test/bench/lab"
	"github.com/planledger/planledger/test/memory"
)

func main() {
	program := flag.String("program", "bin/planledger", "the built program")
	plans := flag.Int("plans", 100, "the plans at each pace")
	flag.Parse()
	if err := run(*program, *plans); err != nil {
		log.Fatal(err)
	}
}

// delays has, for each event that arrives, the time since the host decided it.
type delays chan time.Duration

func (d delays) arrived(data []byte) {
	var at struct{ Time, Timestamp time.Time }
	if json.Unmarshal(data, &at) != nil {
		return
	}
	if at.Time.IsZero() {
		at.Time = at.Timestamp
	}
	d <- time.Since(at.Time)
}

func (d delays) describe(n int) (string, error) {
	samples, err := lab.Times(n, func(int) (time.Duration, error) {
		select {
		case delay := <-d:
			return delay, nil
		case <-time.After(time.Minute):
			return 0, errors.New("an event never arrived")
		}
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%.0f ms median, %.0f ms at worst", samples.Median(), samples.Quantile(1)), nil
}

func run(program string, plans int) (err error) {
	home, err := lab.NewHome(program)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, home.Close()) }()
	told, followed := make(delays, plans), make(delays, plans)
	hooks := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.URL.Path == "/live" {
			told.arrived(body)
		} else {
			<-r.Context().Done()
		}
	}))
	defer hooks.Close()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if err := home.SetPolicy(ctx, ledger.Policy{Rules: []ledger.Rule{{Effect: ledger.Approve}}}); err != nil {
		return err
	}
	config := fmt.Sprintf("notify: [{webhook: '%[1]s/dead', secretEnv: KEY}, {webhook: '%[1]s/live', secretEnv: KEY}]", hooks.URL)
	if err := os.WriteFile(filepath.Join(home.Dir, "config.yaml"), []byte(config), 0o600); err != nil {
		return err
	}
	keyed := home.With("KEY=" + base64.StdEncoding.EncodeToString([]byte(rand.Text())))
	stopNotifier, err := start(ctx, keyed, func([]byte) {}, "notify")
	if err != nil {
		return err
	}
	defer stopNotifier()
	stopFollower, err := start(ctx, keyed, followed.arrived, "audit", "follow")
	if err != nil {
		return err
	}
	defer stopFollower()

	c := home.Client()
	defer c.Close()
	p := planner.Planner{Ledger: c, Drivers: new(memory.Remote).Drivers()}
	table := lab.Table{{"From an event to", "Result", "Target"}}
	for _, rate := range []int{4, 100} {
		pace := time.Tick(time.Second / time.Duration(rate))
		for i := range plans {
			<-pace
			if _, err := p.Plan(ctx, memory.Intent("field.set", fmt.Sprint(rate, "-", i), "title", "New"), ledger.Terms{}); err != nil {
				return err
			}
		}
		webhook, err1 := told.describe(plans)
		line, err2 := followed.describe(plans)
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
		table.Add(fmt.Sprintf("Its webhook, at %d plans a second", rate), webhook, "at most 1,000 ms")
		table.Add(fmt.Sprintf("`audit follow`, at %d plans a second", rate), line, "")
	}
	return table.Print(os.Stdout)
}

// start waits for a command's first line, and gives each the later ones.
func start(ctx context.Context, p lab.Program, each func([]byte), args ...string) (stop func(), err error) {
	cmd := p.Command(ctx, args...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(out)
	if !lines.Scan() {
		return nil, fmt.Errorf("%v printed nothing: %w", args, cmd.Wait())
	}
	go func() {
		for lines.Scan() {
			each(lines.Bytes())
		}
	}()
	return func() { _, _ = cmd.Cancel(), cmd.Wait() }, nil
}
