package acceptance_test

import (
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	jirasim "github.com/planledger/planledger/connectors/jira/simulator"
	"github.com/planledger/planledger/ledger"
	"github.com/planledger/planledger/ledger/solo"
	"github.com/planledger/planledger/test/programtest"
	"github.com/planledger/planledger/test/residue"
)

// erase erases as a person, unasked, and gives what the terminal showed.
func erase(u *programtest.User, args ...string) string {
	return u.Person(slices.Concat([]string{"audit", "erase", "--yes", "--reason", "Privacy request 7"}, args)...).Wait().OK().Stdout
}

func filesWith(t *testing.T, dir, text string) []string {
	t.Helper()
	files, err := residue.Find(dir, text)
	noError(t, err)
	return files
}

// requireIn shows that the search can find the text, in a file of each kind.
func requireIn(t *testing.T, dir, text string, kinds ...string) {
	t.Helper()
	for _, kind := range kinds {
		programtest.Eventually(t, "the text in "+kind, func() bool {
			return slices.ContainsFunc(filesWith(t, dir, text), func(path string) bool { return strings.Contains(path, kind) })
		})
	}
}

func requireGone(t *testing.T, dir string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if files := filesWith(t, dir, text); len(files) > 0 {
			t.Errorf("%q is still in %v", text, files)
		}
	}
}

func appliedPlan(u *programtest.User, operation, key string, rest ...string) string {
	id := u.Plan(operation, key, rest...)
	u.OK("apply", id)
	return id
}

// hashesOf lists what the events of some plans hold that could confirm a guess at their text.
func hashesOf(u *programtest.User, ids ...string) (hashes []string) {
	for _, id := range ids {
		for _, e := range u.Show(id).Events {
			if hashes = append(hashes, string(e.CommandID)); e.Origin != nil {
				hashes = append(hashes, string(e.Origin.Digest), e.Origin.Asked)
			}
			if e.Plan != nil {
				hashes = append(hashes, e.Plan.Facts.Identity, e.Plan.Fingerprint(nil))
			}
		}
	}
	return slices.DeleteFunc(hashes, func(hash string) bool { return hash == "" })
}

func pagesOf(t *testing.T, u *programtest.User, paths ...string) (pages []string) {
	t.Helper()
	ui := u.Start("ui").Expect("token=").Expect("\n")
	link, err := url.Parse(regexp.MustCompile(`http://[^\s"]+`).FindString(ui.Stdout()))
	noError(t, err)
	for _, path := range paths {
		link.Path = "/" + path
		response, err := http.Get(link.String())
		noError(t, err)
		page, err := io.ReadAll(response.Body)
		if noError(t, errors.Join(err, response.Body.Close())); response.StatusCode != http.StatusOK {
			t.Errorf("%s: %s", path, page)
		}
		pages = append(pages, string(page))
	}
	return pages
}

func TestAnErasedTextIsNowhereAndTheHistoryStillVerifies(t *testing.T) {
	t.Parallel()
	u, text := programtest.New(t), residue.NewText()
	sim := u.Jira(jirasim.Options{})
	u.SetPolicy("rules: [{name: not there, project: [OPS], effect: deny}]")
	kept := appliedPlan(u, "comment.add", "ENG-1", "text=The build is green")
	comment := appliedPlan(u, "comment.add", "ENG-1", "text=Call "+text, "--idempotency-key=call-1")
	undo := string(u.OK("undo", comment, "--reason", "A slip").Result().PlanID)
	u.OK("apply", undo)
	noted := u.Plan("comment.add", "ENG-2", "text=Nothing private")
	u.OK("cancel", noted, "--note", "Ask "+strings.ToUpper(text))
	u.Run(programtest.PlanArgs("comment.add", "OPS-1", "text=Hello", "--reason=For "+text)...).Fails(ledger.PolicyDenied)
	hashes := hashesOf(u, comment, undo, noted)
	checkpoint := u.Write("before.json", u.OK("audit", "checkpoint").Stdout)
	requireIn(t, u.Home, text, "/store/", "/projections/")
	writes, agent := len(sim.Writes()), startMCP(t, u, mcpOptions{})
	if !strings.Contains(agent.text("ledger_show", planIDArgument(comment)), text) {
		t.Error("the tool does not show the text beforehand")
	}

	asked := u.Person("audit", "erase", "--contains", text, "--reason", "Privacy request 7")
	asked.Expect(comment).Expect("away for about").Expect("Earlier backups").Expect("Erase 3 plans, 1 refusal?").Expect("[y/N]")
	asked.Type("y\n")
	asked.Expect("Erased 3 plans, 1 refusal.").Wait().OK()

	requireGone(t, u.Home, append(hashes, text, strings.ToUpper(text), "call-1")...)
	u.OK("audit", "verify", "--checkpoint", checkpoint)
	u.OK("backup", "after.gz")
	zipped, err := os.Open(filepath.Join(u.Dir, "after.gz"))
	noError(t, err)
	defer zipped.Close()
	unzipped, err := gzip.NewReader(zipped)
	noError(t, err)
	backup, err := io.ReadAll(unzipped)
	noError(t, err)
	outputs := []string{string(backup), agent.text("ledger_show", planIDArgument(comment)), agent.text("ledger_list", `{"detail":true}`)}
	for _, args := range [][]string{
		{"audit", "export"}, {"audit", "export", "--proof"}, {"audit", "export", "--format", "csv"}, {"audit", "log", "--text"}, {"list"}, {"list", "--text"},
		{"show", comment}, {"show", undo, "--text"}, {"show", noted, "--text"},
	} {
		outputs = append(outputs, u.OK(args...).Stdout)
	}
	outputs = append(outputs, pagesOf(t, u, "view/", "view/plans", "view/plans/"+comment, "view/plans/"+noted)...)
	for _, out := range outputs {
		if strings.Contains(strings.ToLower(out), text) {
			t.Errorf("the text is in %s", out)
		}
	}
	if p := u.Show(comment); p.Status != ledger.Applied || p.Target != "ENG-1" || p.Operation != "comment.add" || p.Actor == "" || p.ErasedAt.IsZero() {
		t.Errorf("%+v", p)
	}
	if p := u.Show(kept); !p.ErasedAt.IsZero() || !strings.Contains(string(ledger.MustJSON(p)), "The build is green") {
		t.Errorf("%+v", p)
	}
	if log := u.OK("audit", "log", "--type", "ledger-erased", "--text").Stdout; !strings.Contains(log, "Privacy request 7") {
		t.Error(log)
	}

	u.Run("apply", comment).Fails(ledger.AlreadyApplied)
	u.Run("retry", noted).Fails(ledger.PlanClosed)
	u.Run("undo", comment).Fails(ledger.NoChange)
	for _, again := range []string{"Call " + text, "Something else"} {
		u.Run(programtest.PlanArgs("comment.add", "ENG-1", "text="+again, "--idempotency-key=call-1")...).Fails(ledger.Duplicate)
	}
	if again := erase(u, "--contains", text); !strings.Contains(again, "Nothing matches") || len(sim.Writes()) != writes {
		t.Errorf("%d writes, and %s", len(sim.Writes())-writes, again)
	}
	u.OK("apply", string(u.OK("undo", kept).Result().PlanID))

	u.UseHome(filepath.Join(u.Root, "restored"))
	u.OK("restore", "after.gz")
	u.OK("audit", "verify", "--checkpoint", checkpoint)
	u.Run(programtest.PlanArgs("comment.add", "ENG-1", "text=Other", "--idempotency-key=call-1")...).Fails(ledger.Duplicate)
}

func TestAnErasureTakesWhatRepeatsThePlanAndNoMore(t *testing.T) {
	t.Parallel()
	u, text := programtest.New(t), residue.NewText()
	u.Jira(jirasim.Options{})
	before := appliedPlan(u, "comment.add", "ENG-1", "text=An earlier comment")
	summary := appliedPlan(u, "field.update", "ENG-1", "summary=For "+text)
	undo := string(u.OK("undo", summary, "--reason", "A slip").Result().PlanID)
	u.OK("apply", undo)
	after := appliedPlan(u, "comment.add", "ENG-1", "text=A later comment")
	u.SetPolicy("rules: [{name: no more, operation: [field.update], effect: deny}, {name: sets, stepsOver: 1, effect: approve}]")
	u.Run(programtest.PlanArgs("field.update", "ENG-1", "summary=For "+text)...).Fails(ledger.PolicyDenied)
	steps := fmt.Sprintf("steps:\n- {operation: comment.add, key: ENG-2, input: {text: Tell %s}}\n- {operation: comment.add, key: ENG-3, input: {text: Harmless}}", text)
	set := u.OK("plan", u.Write("set.yaml", steps)).Result().Plan
	setID, private, harmless := string(set.PlanID), string(set.Steps[0].PlanID), string(set.Steps[1].PlanID)
	u.Person("approve", setID, "--yes").Wait().OK()
	if out := u.Person("audit", "erase", private, "--yes", "--reason", "Now").Wait(); out.Exit != 3 || !strings.Contains(out.Stdout, "only a plan that") {
		t.Errorf("an open plan: %s", out)
	}
	u.OK("apply", setID)
	hashes := hashesOf(u, summary, undo, setID, private)

	if out := erase(u, summary, private); !strings.Contains(out, "Erased 3 plans, 1 change set, 1 refusal.") {
		t.Error(out)
	}
	requireGone(t, u.Home, append(hashes, text)...)
	for _, id := range []string{before, after, harmless} {
		if p := u.Show(id); !p.ErasedAt.IsZero() || len(p.IntendedAfter) == 0 {
			t.Errorf("%+v", p)
		}
	}
	u.OK("show", setID, "--text")

	if out := erase(u, "--key", "eng-1"); !strings.Contains(out, "Erased 2 plans.") {
		t.Error(out)
	}
	if out := erase(u, "--before", "1h"); !strings.Contains(out, "Nothing matches") {
		t.Error(out)
	}
	last := appliedPlan(u, "comment.add", "ENG-2", "text=The newest")
	if out := erase(u, "--before", u.Show(last).CreatedAt.Format("2006-01-02T15:04:05.000Z")); !strings.Contains(out, "Erased 1 plan.") {
		t.Error(out)
	}
	requireGone(t, u.Home, "An earlier comment", "A later comment", "Harmless")
	requireIn(t, u.Home, "The newest", "/store/")
	u.OK("audit", "verify")
}

func TestAnErasureNeedsAPersonAReasonAndAYes(t *testing.T) {
	t.Parallel()
	u, text := programtest.New(t), residue.NewText()
	u.Jira(jirasim.Options{})
	id := appliedPlan(u, "comment.add", "ENG-1", "text="+text)
	u.Run("audit", "erase", id, "--yes", "--reason", "Now").Fails(ledger.ApprovalRequired)
	for want, args := range map[string][]string{
		"needs a --reason":      {id},
		"or one of":             {id, "--key", "ENG-1", "--reason", "Now"},
		"nothing says what":     {"--contains", " ", "--reason", "Now"},
		"at least 3":            {"--contains", "a", "--reason", "Now"},
		"in the future":         {"--before", "2999-01-01", "--reason", "Now"},
		"reason holds the text": {"--contains", text, "--reason", "Remove " + strings.ToUpper(text)},
		"is no plan":            {"01ARZ3NDEKTSV4RRFFQ69G5FAV", "--reason", "Now"},
	} {
		out := u.Person(slices.Concat([]string{"audit", "erase", "--yes"}, args)...).Wait()
		if out.Exit == 0 || !strings.Contains(strings.ToLower(out.Stdout), want) {
			t.Errorf("want %q from %s", want, out)
		}
	}
	u.Person("audit", "erase", id, "--dry-run").Expect(id).Expect("Nothing was erased").Wait().OK()
	u.Person("audit", "erase", id, "--reason", "Now").Expect("[y/N]").Type("\n").Expect("Nothing was erased").Wait().OK()

	// What was shown is what is erased.
	asked := u.Person("audit", "erase", "--contains", text, "--reason", "Now").Expect("[y/N]")
	appliedPlan(u, "comment.add", "ENG-2", "text="+text)
	asked.Type("y\n").Expect("has changed since it was shown").Wait()
	if p := u.Show(id); !p.ErasedAt.IsZero() {
		t.Errorf("%+v", p)
	}
}

// The chaos run has the nodes that are killed or down.
func TestEachNodeErasesItsOwnFiles(t *testing.T) {
	t.Parallel()
	for size, places := range map[int][]string{1: {"/streams/", "/projections/"}, 3: {"/streams/", "/_js_/", "/projections/"}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			t.Parallel()
			nodes, u, text := programtest.NewTeam(t, size), programtest.New(t), residue.NewText()
			u.Jira(jirasim.Options{})
			ada, admin := u.As(nodes.Credentials("ada", ledger.PlannerRole, ledger.ApplierRole)), u.As(nodes.Admin)
			// NATS compresses a long entry of its Raft log.
			id := appliedPlan(ada, "comment.add", "ENG-1", "text="+strings.Repeat("Call "+text+". ", 400))
			checkpoint := u.Write("before.json", admin.OK("audit", "checkpoint").Stdout)
			for _, n := range nodes.Nodes {
				requireIn(t, n.Folder, text, places...)
			}
			if out := ada.Person("audit", "erase", id, "--yes", "--reason", "Now").Wait(); !strings.Contains(out.Stdout, string(ledger.Forbidden)) {
				t.Errorf("a member who is no admin: %s", out)
			}

			if out := erase(admin, id); strings.Contains(out, "is down") {
				t.Error(out)
			}
			requireGone(t, filepath.Dir(nodes.Nodes[0].Folder), text)
			appliedPlan(ada, "comment.add", "ENG-1", "text=Afterwards")
			admin.OK("audit", "verify", "--checkpoint", checkpoint)
			for _, n := range nodes.Nodes {
				u.OK("audit", "verify", n.Folder, "--checkpoint", checkpoint)
			}
		})
	}
}

func TestALedgerThatAReleasedVersionStoredCanForget(t *testing.T) {
	t.Parallel()
	const checkpoint = "46:852e302b841d90ab22e324dfacffe52407d065f9c76a4b7d6849f27ab6ba3415"
	archive, err := zip.OpenReader(filepath.Join("testdata", "format-1-text", "cloud.zip"))
	noError(t, err)
	defer archive.Close()
	home, err := fs.Sub(archive, "home")
	noError(t, err)
	u := programtest.New(t)
	noError(t, os.CopyFS(u.Home, home))
	if out := u.Person("audit", "erase", "--before", "1s", "--yes", "--reason", "Now").Wait(); !strings.Contains(out.Stdout, "is uncertain") {
		t.Errorf("an uncertain plan: %s", out)
	}
	for _, p := range u.OK("list", "--state", "uncertain").Result().Plans {
		u.Person("resolve", string(p.PlanID), "--applied").Wait()
	}
	const text = "share_old"
	requireIn(t, u.Home, text, "/store/")
	erase(u, "--contains", text)
	requireGone(t, u.Home, text)
	u.OK("audit", "verify", "--checkpoint", checkpoint)
}

func TestAnErasureDropsThePlansFile(t *testing.T) {
	t.Parallel()
	u, name := programtest.New(t), residue.NewText()
	u.Jira(jirasim.Options{})
	u.Write(name+".txt", "A card number")
	id := appliedPlan(u, "attachment.add", "ENG-1", "file="+name+".txt")
	file := u.Show(id).Events[0].Plan.Facts.File
	if out := erase(u, id); !strings.Contains(out, "Erased 1 plan, 1 file.") {
		t.Error(out)
	}
	requireGone(t, u.Home, name, string(file.Hash()))
	c := solo.Connect(solo.Options{Home: u.Home})
	defer c.Close()
	if err := c.GetFile(t.Context(), file, io.Discard); ledger.CodeOf(err) != ledger.NotFound {
		t.Errorf("the file is still there: %v", err)
	}
}
