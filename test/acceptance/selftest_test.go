package acceptance_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/planledger/planledger/connectors"
	adosim "github.com/planledger/planledger/connectors/azuredevops/simulator"
	"github.com/planledger/planledger/connectors/fault"
	"github.com/planledger/planledger/connectors/jira"
	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/test/programtest"
)

type selfTestReport struct {
	Checks []connectors.TrialCheck
	raw    string
}

func (r selfTestReport) named(result connectors.TrialResult) (names []string) {
	for _, check := range r.Checks {
		if check.Result == result {
			names = append(names, check.Name)
		}
	}
	slices.Sort(names)
	return names
}

func startSelfTest(u *programtest.User, project string, more ...string) *programtest.Process {
	return u.Person(append([]string{"selftest", "--project", project, "--yes", "--report", "report.json"}, more...)...)
}

func readSelfTestReport(t *testing.T, u *programtest.User) (r selfTestReport) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(u.Dir, "report.json"))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		t.Fatal(err)
	}
	r.raw = string(data)
	return r
}

func TestSelfTestPassesOnTheSimulators(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		project string
		options jirasim.Options
	}{
		"Cloud":                 {"OPS", jirasim.Options{}},
		"Data Center":           {"OPS", jirasim.Options{Deployment: jirasim.DataCenter, ContextPath: "/jira"}},
		"contrary service desk": {"HELP", jirasim.Options{Contrary: true}},
		"contrary Data Center":  {"OPS", jirasim.Options{Deployment: jirasim.DataCenter, Contrary: true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := programtest.New(t)
			sim, ado := u.Jira(c.options), u.ADO(adosim.Options{})
			ado.SeedSample()
			temp := t.TempDir()
			out := startSelfTest(u.With("TMPDIR="+temp), c.project).Wait().OK()
			report := readSelfTestReport(t, u)
			held := report.named(connectors.Held)
			if len(held) != len(report.Checks) || !slices.Contains(held, "run.queue preview") {
				t.Errorf("not every check held: %s", out)
			}
			for _, op := range jira.Operations() {
				others := strings.HasPrefix(op.Name, "sprint.") || strings.HasPrefix(op.Name, "version.")
				if slices.ContainsFunc(held, func(name string) bool { return strings.HasPrefix(name, op.Name+" ") }) == others {
					t.Errorf("%s must be tried if, and only if, it touches nothing but scratch issues", op.Name)
				}
			}
			scratch := regexp.MustCompile(`Made (\S+)\.`).FindAllStringSubmatch(out.Stdout, -1)
			if len(scratch) != 2 {
				t.Fatalf("it did not make two issues: %s", out)
			}
			for _, w := range sim.Writes() {
				if w.IssueKey != scratch[0][1] && w.IssueKey != scratch[1][1] {
					t.Errorf("it wrote to what is not its own: %+v", w)
				}
			}
			for _, made := range scratch {
				if sim.Issue(made[1]).Fields.One("resolution") == "" {
					t.Errorf("%s is still open", made[1])
				}
			}
			if left, _ := filepath.Glob(filepath.Join(temp, "planledger-selftest-*")); len(left) > 0 || len(ado.Writes()) > 0 {
				t.Errorf("it left the ledgers %v, and wrote %v to Azure DevOps", left, ado.Writes())
			}
			if plans := u.OK("list").Result().Plans; len(plans) > 0 {
				t.Errorf("the real ledger has %d plans", len(plans))
			}
		})
	}
}

// quirk stands between the program and a simulator, and makes the site break one assumption.
type quirk func(site http.Handler) http.HandlerFunc

func peekBody(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

// requestMatches takes a pattern for the request's method, path and body, in that order.
func requestMatches(pattern string, r *http.Request) bool {
	return regexp.MustCompile("(?s)^" + pattern).MatchString(r.Method + " " + r.URL.Path + " " + string(peekBody(r)))
}

func siteRewrites(pattern, old, replacement string) quirk {
	return func(site http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if requestMatches(pattern, r) {
				r.Body = io.NopCloser(bytes.NewReader(regexp.MustCompile(old).ReplaceAll(peekBody(r), []byte(replacement))))
			}
			site.ServeHTTP(w, r)
		}
	}
}

func dropsMarker(pattern string) quirk {
	return siteRewrites(pattern, `"(key|type|globalId)":"planledger`, `"$1":"other`)
}

func siteAnswers(pattern string, status int, body string) quirk {
	return func(site http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if !requestMatches(pattern, r) {
				site.ServeHTTP(w, r)
				return
			}
			w.Header().Set("X-ARequestId", "1")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
}

func siteIgnores(pattern string) quirk { return siteAnswers(pattern, http.StatusNoContent, "") }

func siteRepeats(pattern string) quirk {
	return func(site http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if requestMatches(pattern, r) {
				body := peekBody(r)
				site.ServeHTTP(httptest.NewRecorder(), r)
				r.Body = io.NopCloser(bytes.NewReader(body))
			}
			site.ServeHTTP(w, r)
		}
	}
}

func editsReplies(pattern string, edit func(body string) string) quirk {
	return func(site http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if !requestMatches(pattern, r) {
				site.ServeHTTP(w, r)
				return
			}
			reply := httptest.NewRecorder()
			site.ServeHTTP(reply, r)
			relay(w, reply, edit(reply.Body.String()))
		}
	}
}

func relay(w http.ResponseWriter, reply *httptest.ResponseRecorder, body string) {
	maps.Copy(w.Header(), reply.Header())
	w.Header().Del("Content-Length")
	w.WriteHeader(reply.Code)
	_, _ = io.WriteString(w, body)
}

// showsOld makes reads give the old text in place of the new, as a cache would.
func showsOld(now, old string) quirk {
	return editsReplies("GET", func(body string) string { return strings.ReplaceAll(body, now, old) })
}

func putBehind(t *testing.T, u *programtest.User, site http.Handler, q quirk) {
	front := httptest.NewServer(q(site))
	t.Cleanup(front.Close)
	u.Setenv("JIRA_BASE_URL=" + front.URL)
}

func TestSelfTestNamesEachDifferenceAndNoOther(t *testing.T) {
	t.Parallel()
	const (
		create, edit, move = `POST \S+/issue `, `PUT \S+/issue/[^/ ]+ `, `POST \S+/transitions `
		comment, reword    = `POST \S+/comment `, `PUT \S+/comment/`
	)
	quirks := map[string]quirk{
		"issue.create marker":       dropsMarker(create),
		"issue.create text":         siteRewrites(create, "naïve", "naive"),
		"field.update fresh read":   showsOld("selftest, renamed", "selftest"),
		"field.update marker":       dropsMarker(edit + `.*"summary"`),
		"field.update result":       siteRewrites(edit+`.*"labels"`, "planledger-selftest", "other"),
		"field.update stale plan":   showsOld("selftest, edited", "selftest, renamed"),
		"comment.add marker":        dropsMarker(comment),
		"comment.add text":          siteRewrites(comment, "🙂", "?"),
		"comment.add lost reply":    siteRepeats(comment + `.*dropped`),
		"comment.update marker":     dropsMarker(reword),
		"comment.update text":       siteRewrites(reword, "Reworded", "Changed"),
		"comment.delete result":     siteIgnores(`DELETE \S+/comment/`),
		"description.update marker": dropsMarker(edit + `.*"description"`),
		"description.update text":   siteRewrites(edit, "Added by", "Put in by"),
		"assignee.update marker":    dropsMarker(edit + `.*"assignee"`),
		"assignee.update result":    siteIgnores(edit + `.*"assignee"`),
		"watcher.add result":        siteIgnores(`POST \S+/watchers`),
		"watcher.remove result":     siteIgnores(`DELETE \S+/watchers`),
		"attachment.add result":     siteRewrites(`POST \S+/attachments`, "A scratch", "a scratch"),
		"attachment.delete result":  siteIgnores(`DELETE \S+/attachment/`),
		"worklog.add marker":        siteRewrites(`POST \S+/worklog`, `"key":"planledger|\{anchor:planledger`, `"key":"other`),
		"worklog.add result":        siteRewrites(`POST \S+/worklog`, `Seconds":60`, `Seconds":120`),
		"link.add page marker":      dropsMarker(`POST \S+/remotelink`),
		"link.add page result":      siteIgnores(`POST \S+/remotelink`),
		"link.remove page result":   siteIgnores(`DELETE \S+/remotelink`),
		"link.add result":           siteAnswers(`(PUT \S+ .*"issuelinks"|POST \S+/issueLink)`, http.StatusBadRequest, `{"errorMessages":["No."]}`),
		"link.remove result":        siteIgnores(`DELETE \S+/issueLink/`),
		"issue.rank result":         siteIgnores(`PUT \S+/rank`),
		"status.transition marker":  dropsMarker(move),
		"status.transition result":  siteIgnores(move),
		"status.transition comment": siteRewrites(move, "Moved by", "Shifted by"),
	}
	// Much of each run is the wait for a second look, so more run at once than there are processors.
	var runs sync.WaitGroup
	slots := make(chan struct{}, 8)
	for name, q := range quirks {
		slots <- struct{}{}
		runs.Go(func() {
			defer func() { <-slots }()
			t.Run(name, func(t *testing.T) {
				u := programtest.New(t)
				putBehind(t, u, u.Jira(jirasim.Options{}).Site, q)
				out := startSelfTest(u, "OPS").Wait()
				if got := readSelfTestReport(t, u).named(connectors.Differs); out.Exit != 1 || !slices.Equal(got, []string{name}) {
					t.Errorf("exit %d, and the differences are %q: %s", out.Exit, got, out)
				}
			})
		})
	}
	runs.Wait()
}

func TestSelfTestNamesADifferenceOfAzureDevOps(t *testing.T) {
	t.Parallel()
	var previews atomic.Int64
	for name, q := range map[string]quirk{
		"runs.list order": editsReplies(`GET \S+/builds `, func(body string) string {
			return strings.Replace(body, `"queueTime":"2`, `"queueTime":"1`, 1)
		}),
		"run.queue preview": editsReplies(`POST \S+/preview`, func(body string) string {
			return strings.ReplaceAll(body, "Bash@3", "Bash@"+strconv.FormatInt(previews.Add(1), 10))
		}),
		"run.timeline read":  siteAnswers(`GET \S+/timeline`, http.StatusOK, "[]"),
		"run.log read":       siteAnswers(`GET \S+/logs `, http.StatusOK, "[]"),
		"run.artifacts read": siteAnswers(`GET \S+/artifacts`, http.StatusOK, "[]"),
		"run.tests read":     siteAnswers(`GET \S+/test/runs`, http.StatusOK, "[]"),
		"run.queue plan":     siteAnswers(`POST \S+/preview`, http.StatusOK, "[]"),
	} {
		t.Run(name, func(t *testing.T) {
			u := programtest.New(t)
			sim := u.ADO(adosim.Options{})
			sim.SeedSample()
			front := httptest.NewServer(q(sim.Site))
			defer front.Close()
			// It writes nothing, so it needs no person.
			out := u.With("ADO_ORGANIZATION="+front.URL+"/acme").Run("selftest", "--report", "report.json")
			if got := readSelfTestReport(t, u).named(connectors.Differs); out.Exit != 1 || !slices.Equal(got, []string{name}) {
				t.Errorf("exit %d, and the differences are %q: %s", out.Exit, got, out)
			}
		})
	}
}

func TestSelfTestReportHasNoTokenNameOrText(t *testing.T) {
	t.Parallel()
	setup := jirasim.SampleSetup()
	setup.Users[0].DisplayName, setup.Projects[0].Key, setup.Projects[0].Name = "Canary Person", "CANARY", "Canary Project"
	setup.Boards, setup.Credentials[0].Token = nil, "canary-token-0123456789"
	u := programtest.New(t)
	sim := u.Jira(jirasim.Options{Setup: setup})
	u.Setenv("JIRA_API_TOKEN=canary-token-0123456789", "JIRA_PROJECTS=CANARY")
	sim.Faults.SetLogging(true)
	refuses := siteAnswers(`POST \S+/worklog`, http.StatusBadRequest, `{"errorMessages":["Canary refusal of canary-token-0123456789"]}`)
	putBehind(t, u, refuses(sim.Site), siteRewrites(`POST \S+/comment `, "A quotation", "Canary text"))
	u.SetPolicy("rules: [{name: canary rule, operation: watcher.add, effect: deny}]")

	out := startSelfTest(u, "canary").Wait()
	report := readSelfTestReport(t, u)
	if got := report.named(connectors.Differs); !slices.Equal(got, []string{"comment.add text", "worklog.add result"}) {
		t.Fatalf("the differences are %q: %s", got, out)
	}
	for _, private := range []string{"canary", "127.0.0.1", "alex", setup.Users[0].AccountID} {
		if strings.Contains(strings.ToLower(report.raw), private) {
			t.Errorf("the report has %q:\n%s", private, report.raw)
		}
	}
	if !strings.Contains(report.raw, "HTTP 400") || !strings.Contains(report.raw, "first differs in line") {
		t.Errorf("the report lacks a status or a shape:\n%s", report.raw)
	}
	if !strings.Contains(out.Stdout, "Canary refusal") || strings.Contains(out.Stdout, "canary-token") {
		t.Errorf("the person must see Jira's reason, and not the token: %s", out)
	}
	watched := len(sim.Faults.Log(fault.Match{Method: http.MethodPost, Path: "/watchers"})) > 0
	if watched || !slices.Contains(report.named(connectors.Skipped), "watcher.add result") {
		t.Errorf("the deny rule was not obeyed: %s", out)
	}
}

func TestSelfTestThatIsStoppedSaysWhatItLeft(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*programtest.User, *programtest.Process){
		"interrupted": func(_ *programtest.User, p *programtest.Process) { p.Signal(os.Interrupt) },
		"paused":      func(u *programtest.User, _ *programtest.Process) { u.OK("pause") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, gate := programtest.New(t), fault.NewGate()
			sim := u.Jira(jirasim.Options{})
			sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.HoldAfter, Gate: gate})
			p := startSelfTest(u, "ENG")
			<-gate.Reached() // Jira has made the first issue, and has not said so yet.
			stop(u, p)
			gate.Release()
			out := p.Wait()
			if out.Exit == 0 || !regexp.MustCompile(`Left +ENG-9\n`).MatchString(out.Stdout) || !strings.Contains(out.Stdout, name) {
				t.Errorf("exit %d from %s", out.Exit, out)
			}
			if name == "paused" && len(sim.Writes()) != 1 {
				t.Errorf("it wrote on after the pause: %+v", sim.Writes())
			}
			if report := readSelfTestReport(t, u); !slices.Contains(report.named(connectors.Skipped), "jira remaining checks") {
				t.Errorf("the report does not say that it is cut short:\n%s", report.raw)
			}
		})
	}
}

func TestSelfTestWritesNothingUnlessItMay(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	u.Run("selftest").Fails(ledger.SetupRequired)
	sim := u.Jira(jirasim.Options{})
	u.Run("selftest").Fails(ledger.InputInvalid)
	u.Run("selftest", "--project", "HR").Fails(ledger.ScopeViolation)
	u.Run("selftest", "--project", "ENG", "--site", "lab").Fails(ledger.InputInvalid)
	u.Run("selftest", "--project", "ENG", "--create", `{"Parent": "ENG-3"}`).Fails(ledger.InputInvalid)
	u.Run("selftest", "--project", "ENG", "--yes").Fails(ledger.ApprovalRequired)
	refused := func(p *programtest.Process, code ledger.Code) {
		t.Helper()
		if out := p.Wait(); out.Exit != code.Exit() || len(sim.Writes()) > 0 {
			t.Fatalf("want %s and no write, got exit %d and %d writes from %s", code, out.Exit, len(sim.Writes()), out)
		}
	}
	refused(startSelfTest(u.With("AI_AGENT=1"), "ENG"), ledger.ApprovalRequired)
	refused(u.Person("selftest", "--project", "ENG").Expect("create two issues in ENG").Expect("[y/N]").Type("\n"), ledger.ApprovalRequired)
	refused(u.Person("selftest", "--project", "ENG", "--yes", "--report", "no/such/folder"), ledger.InputInvalid)
	refused(startSelfTest(u, "OPS", "--create", `{"issueType": "Incident"}`).Expect("Severity"), ledger.InputInvalid)
	u.SetPolicy("rules: [{project: ENG, effect: deny}]")
	refused(startSelfTest(u, "ENG"), ledger.PolicyDenied)
	u.OK("pause")
	refused(startSelfTest(u, "OPS"), ledger.LedgerPaused)
}

func TestSetupOffersASelfTestThatRuns(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	sim := u.Jira(jirasim.Options{})
	u.Setenv("JIRA_BASE_URL=", "JIRA_EMAIL=", "JIRA_PROJECTS=")
	saved := u.OK("setup", "--jira-url", sim.URL, "--jira-email", sim.Email, "--jira-projects", "OPS")
	offer := strings.Fields(programtest.Decode[struct{ SelfTest string }](saved).SelfTest)
	if len(offer) == 0 {
		t.Fatalf("no offer in %s", saved)
	}
	u.SetPolicy("{requireReason: true, fields: [Severity], rules: [{effect: approve}]}")
	u.Person(append(offer[1:], "--create", `{"issueType": "Incident", "Severity": "Minor"}`)...).
		Expect("[y/N]").Type("y\n").Expect("0 different, 0 skipped").Wait().OK()
}

// lags answers the first read of an issue after each write as it would have before that write.
func lags(site http.Handler) http.HandlerFunc {
	var mu sync.Mutex
	var before *httptest.ResponseRecorder
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case requestMatches(`PUT \S+/issue/[^/ ]+ `, r):
			read := r.Clone(r.Context())
			read.Method, read.Body, read.URL.RawQuery, before = http.MethodGet, http.NoBody, "", httptest.NewRecorder()
			site.ServeHTTP(before, read)
		case before != nil && requestMatches(`GET \S+/issue/[^/ ]+ `, r):
			relay(w, before, before.Body.String())
			before = nil
			return
		}
		site.ServeHTTP(w, r)
	}
}

func TestSelfTestTellsLostMarkersFromLaggingReads(t *testing.T) {
	t.Parallel()
	for _, deployment := range []jirasim.Deployment{jirasim.Cloud, jirasim.DataCenter} {
		t.Run("lag on "+deployment.String(), func(t *testing.T) {
			t.Parallel()
			u := programtest.New(t)
			putBehind(t, u, u.Jira(jirasim.Options{Deployment: deployment}).Site, lags)
			out := startSelfTest(u, "ENG").Expect("Closed").Wait()
			if got := readSelfTestReport(t, u).named(connectors.Differs); !slices.Equal(got, []string{"field.update fresh read"}) {
				t.Errorf("the differences are %q: %s", got, out)
			}
		})
	}
	t.Run("no marker is kept", func(t *testing.T) {
		t.Parallel()
		u := programtest.New(t)
		u.Jira(jirasim.Options{Deployment: jirasim.DataCenter}).DropMarkers(true)
		out := startSelfTest(u, "OPS").Expect("Closed").Wait()
		report := readSelfTestReport(t, u)
		// The markers of a page link and, on Data Center, of a worklog are part of the thing itself.
		want := []string{
			"assignee.update marker", "comment.add marker", "comment.update marker", "description.update marker",
			"field.update marker", "issue.create marker", "status.transition marker",
		}
		if !slices.Equal(report.named(connectors.Differs), want) ||
			!slices.Equal(report.named(connectors.Skipped), []string{"comment.add lost reply"}) {
			t.Errorf("want only %q to differ: %s", want, out)
		}
	})
}

func TestSelfTestWarnsOfAnIssueThatItMayHaveMade(t *testing.T) {
	t.Parallel()
	u := programtest.New(t)
	sim := u.Jira(jirasim.Options{})
	sim.DropMarkers(true)
	sim.Faults.Once(fault.Writes(), fault.Fault{Kind: fault.LoseReply})
	out := startSelfTest(u, "ENG").Expect("Left").Expect("perhaps an issue").Wait()
	if out.Exit != ledger.WriteUncertain.Exit() || len(sim.Writes()) != 1 {
		t.Errorf("exit %d and %d writes from %s", out.Exit, len(sim.Writes()), out)
	}
}
