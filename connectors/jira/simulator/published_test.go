package simulator_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/planledger/planledger/connectors/jira/simulator"
)

// These tests hold the simulator to Atlassian's specs and to recordings of real sites, which the repository lacks.

func dataPath(t *testing.T, name string) string {
	t.Helper()
	folder := filepath.FromSlash("../../../../shared/data/jira")
	if _, err := os.Stat(folder); err != nil {
		t.Skip("the specs and recordings are not in ../shared/data/jira")
	}
	return filepath.Join(folder, name)
}

func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode[T any](data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		panic(err)
	}
	return value
}

// tour calls every operation of the specs.
func tour(c client) {
	body := `{"body":` + c.text("x") + `,"visibility":{"type":"role","value":"Developers"},` + marker + `}`
	work := `{` + started + `,"timeSpent":"1h","comment":` + c.text("x") + `,` + marker + `}`
	const page = `{"globalId":"g","relationship":"cites","object":{"url":"https://example.com","title":"T"}}`
	ids := strings.NewReplacer(
		"$comment", c.do(201, "POST issue/ENG-4/comment %s", body).at("id"),
		"$worklog", c.do(201, "POST issue/ENG-4/worklog %s", work).at("id"),
		"$remote", c.do(201, "POST issue/ENG-4/remotelink %s", page).at("id"),
		"$link", c.do(200, "GET issue/ENG-4").at("fields.issuelinks.0.id"), "$user", c.UserID("zoe"))
	for _, line := range []string{
		"GET serverInfo", "GET myself", "GET mypermissions?permissions=EDIT_ISSUES", "GET configuration", "GET field", "GET priority",
		"GET resolution", "GET project/search", "GET project/ENG", "GET project/ENG/components", "GET project/ENG/versions",
		"GET project/ENG/statuses", "GET user?accountId=$user", "GET user/search?query=s", "GET user/assignable/search?project=ENG",
		`POST issue {"fields":{"project":{"key":"ENG"},"issuetype":{"name":"Task"},"summary":"S"}}`,
		"GET issue/createmeta/ENG/issuetypes", "GET issue/createmeta/ENG/issuetypes/10001",
		`PUT issue/ENG-4?returnIssue=true {"fields":{"summary":"New"},` + marker + `}`, `PUT issue/ENG-4/assignee {"accountId":"$user"}`,
		"GET issue/OPS-2/transitions?expand=transitions.fields", `POST issue/ENG-4/transitions {"transition":{"id":"41"}}`,
		"GET issue/ENG-4?expand=changelog,editmeta,names,schema,transitions&properties=*all", "GET issue/ENG-4/changelog", "GET issue/ENG-4/editmeta",
		`POST issue/bulkfetch {"issueIdsOrKeys":["ENG-4"],"expand":["changelog"]}`,
		"GET search/jql?jql=project=ENG&maxResults=2&fields=*all", `POST search/jql {"jql":"project=OPS"}`, `POST search/approximate-count {"jql":"project=OPS"}`,
		"PUT issue/ENG-4/properties/p {}", "GET issue/ENG-4/properties", "GET issue/ENG-4/properties/p", "DELETE issue/ENG-4/properties/p",
		"GET issue/ENG-4/comment?expand=properties", "GET issue/ENG-4/comment/$comment", `POST comment/list {"ids":[$comment]}`,
		"GET comment/$comment/properties", "GET comment/$comment/properties/plan", "PUT issue/ENG-4/comment/$comment " + body, "DELETE issue/ENG-4/comment/$comment",
		"GET issue/ENG-4/worklog?expand=properties", "GET issue/ENG-4/worklog/$worklog", "GET issue/ENG-4/worklog/$worklog/properties/plan",
		"PUT issue/ENG-4/worklog/$worklog " + work, "DELETE issue/ENG-4/worklog/$worklog",
		"GET issue/ENG-4/remotelink?globalId=g", "GET issue/ENG-4/remotelink/$remote", "PUT issue/ENG-4/remotelink/$remote " + page,
		"DELETE issue/ENG-4/remotelink/$remote", "POST issue/ENG-4/remotelink " + page, "DELETE issue/ENG-4/remotelink?globalId=g",
		`POST issueLink {"type":{"name":"Relates"},"inwardIssue":{"key":"ENG-1"},"outwardIssue":{"key":"ENG-2"}}`,
		"GET issueLinkType", "GET issueLink/$link", "DELETE issueLink/$link",
		"GET /rest/agile/1.0/board", "GET /rest/agile/1.0/board/1", "GET /rest/agile/1.0/board/1/sprint", "GET /rest/agile/1.0/sprint/11",
		"GET /rest/agile/1.0/issue/ENG-4", `POST /rest/agile/1.0/sprint/13/issue {"issues":["ENG-1"]}`, `POST /rest/agile/1.0/backlog/issue {"issues":["ENG-1"]}`,
	} {
		if a := c.send("%s", ids.Replace(line)); a.Code >= 300 {
			c.t.Errorf("%s: %d %s", a.request, a.Code, a.Body)
		}
	}
}

// asSpecified undoes two ways in which real replies break the spec: null members, and offsets with no colon.
func asSpecified(body []byte) any {
	body = regexp.MustCompile(`(:\d\d\.\d{3}\+\d\d)(\d\d)"`).ReplaceAll(body, []byte(`$1:$2"`))
	body = regexp.MustCompile(`"\w+":null,|,"\w+":null`).ReplaceAll(body, nil)
	return decode[any](regexp.MustCompile(`,"\w+":null}`).ReplaceAll(body, []byte("}")))
}

func TestRepliesFitTheOpenAPISpecs(t *testing.T) {
	paths, uncalled := map[string]*openapi3.PathItem{}, map[string]bool{}
	for _, name := range []string{"platform-v3.json", "agile-1.0.json"} {
		maps.Copy(paths, check(openapi3.NewLoader().LoadFromFile(dataPath(t, "openapi/"+name))).Paths.Map())
	}
	for template, item := range paths {
		for method := range item.Operations() {
			uncalled[method+" "+template] = true
		}
	}
	templates := slices.Sorted(maps.Keys(paths)) // a literal part sorts before a {variable}
	variable := regexp.MustCompile(`{\w+}`)
	c := cloud(t)
	c.observe = func(r *http.Request, w *httptest.ResponseRecorder) {
		template := templates[slices.IndexFunc(templates, func(template string) bool {
			return check(filepath.Match(variable.ReplaceAllString(template, "*"), r.URL.Path))
		})]
		name := r.Method + " " + template
		delete(uncalled, name)
		response := paths[template].GetOperation(r.Method).Responses.Status(w.Code)
		if response == nil {
			t.Errorf("%s: the spec has no status %d", name, w.Code)
			return
		}
		if media := response.Value.Content.Get("application/json"); media != nil && media.Schema != nil && w.Body.Len() > 0 {
			if err := media.Schema.Value.VisitJSON(asSpecified(w.Body.Bytes())); err != nil {
				t.Errorf("%s: %.300s", name, err)
			}
		}
	}
	tour(c)
	if len(uncalled) > 0 {
		t.Errorf("not called: %v", slices.Sorted(maps.Keys(uncalled)))
	}
}

// shape lists a value's paths with their JSON types.
func shape(value any, path string, into map[string]reflect.Type) {
	if value != nil || into[path] == nil {
		into[path] = reflect.TypeOf(value)
	}
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			shape(member, path+"."+name, into)
		}
	case []any:
		for _, item := range value {
			shape(item, path+".*", into)
		}
	}
}

func TestRepliesHaveTheShapesOfRecordedOnes(t *testing.T) {
	const v2 = "/rest/api/2/"
	// What real sites send and no client here reads, and what depends on a site's own configuration and content.
	unsimulated := regexp.MustCompile(`customfield_|\.fields\.(aggregate|progress|votes|watches|workratio|lastViewed|security|archived|` +
		`statusCategory|statuscategorychangedate|issuerestriction)|\.(description|environment|body)\.content|\.allowedValues\.\*\.|` +
		`^\.fields\.attachment|applicationRoles\.items|schema\.configuration|\.scope|untranslatedName|` +
		`displayUrl\w|defaultLocale|icon\.|status\.resolved|historyMetadata\.|^\.fields\.\w+\.autoCompleteUrl`)
	for _, row := range []struct{ file, request, list string }{
		{"cloud-v3-issue", "GET issue/ENG-4", ""},
		{"cloud-v3-editmeta", "GET issue/ENG-4/editmeta", ""},
		{"cloud-v3-link-types", "GET issueLinkType", ""},
		{"cloud-v3-myself", "GET myself?expand=groups,applicationRoles", ""},
		{"cloud-v2-server-info", "GET " + v2 + "serverInfo", ""},
		{"cloud-v2-fields", "GET " + v2 + "field", ""},
		{"cloud-v2-create", "POST " + v2 + `issue {"fields":{"project":{"key":"ENG"},"issuetype":{"name":"Task"},"summary":"S"}}`, ""},
		{"cloud-v2-comment-then-noop-edit", "POST " + v2 + `issue/ENG-4/comment {"body":"x"}`, ""},
		{"cloud-v2-issue-linked", "GET " + v2 + "issue/ENG-4?expand=changelog", ""},
		{"cloud-v2-worklog-item", "GET " + v2 + "issue/ENG-4/worklog", "worklogs.0"},
		{"cloud-v2-remote-link-item", "GET " + v2 + "issue/ENG-4/remotelink", "0"},
		{"cloud-agile-sprint-item", "GET /rest/agile/1.0/board/1/sprint", "values.0"},
		{"cloud-agile-changelog-metadata-item", "GET issue/ENG-2/changelog", "values.0"},
		{"dc-401", "GET mypermissions", ""},
		{"dc-404", "GET issue/ENG-99", ""},
		{"dc-comment", `POST issue/ENG-4/comment {"body":"x"}`, ""},
		{"dc-createmeta-fields", "GET issue/createmeta/ENG/issuetypes/10001", ""},
		{"dc-issue-changelog", "GET issue/ENG-4?expand=changelog", ""},
		{"dc-remote-link", `POST issue/ENG-4/remotelink {"object":{"url":"https://example.com","title":"T"}}`, ""},
		{"dc-search", "GET search?jql=project=ENG&fields=issuekey", ""},
		{"dc-transitions", "GET issue/ENG-4/transitions", ""},
	} {
		t.Run(row.file, func(t *testing.T) {
			recorded := decode[[]struct {
				Response struct {
					Status     int
					Headers    map[string]string
					Body, Item any
				}
			}](check(os.ReadFile(dataPath(t, "recorded/"+row.file+".json"))))[0].Response
			c := cloud(t)
			if strings.HasPrefix(row.file, "dc-") {
				c = dataCenter(t)
			}
			c.do(204, `PUT issue/ENG-2 {"fields":{"summary":"New"},%s}`, marker)
			c.do(204, `POST issue/ENG-4/transitions {"transition":{"id":"41"}}`)
			c.Edit("ENG-4", "environment", "Staging")
			c.do(201, `POST issue/ENG-4/worklog {%s,"timeSpent":"1h"}`, started)
			c.do(201, `POST issue/ENG-4/remotelink {"relationship":"cites","object":{"url":"https://example.com","title":"T"}}`)
			if recorded.Status == http.StatusUnauthorized {
				c.Revoke(simulator.Token)
			}
			a := c.do(recorded.Status, "%s", row.request)
			for name := range recorded.Headers {
				if name != "date" && a.Header().Get(name) == "" {
					t.Errorf("no header %s", name)
				}
			}
			body := a.Body.Bytes()
			if row.list != "" {
				body = []byte(a.at(row.list))
			}
			want, got := map[string]reflect.Type{}, map[string]reflect.Type{}
			shape(recorded.Body, "", want)
			shape(recorded.Item, "", want)
			shape(decode[any](body), "", got)
			for _, path := range slices.Sorted(maps.Keys(want)) {
				have, found := got[path]
				if !unsimulated.MatchString(path) && (!found || have != want[path] && have != nil && want[path] != nil) {
					t.Errorf("%s is %v, and %v in the recording", path, have, want[path])
				}
			}
		})
	}
}

func TestRealDocumentsAreAccepted(t *testing.T) {
	c, samples := cloud(t), check(filepath.Glob(dataPath(t, "adf/samples/*.json")))
	equal(t, "there are samples", len(samples) > 0, true)
	for _, sample := range samples {
		// The samples are from Confluence, and Jira refuses a file of one of its pages.
		doc := regexp.MustCompile(`contentId-\d+`).ReplaceAll(check(os.ReadFile(sample)), nil)
		if a := c.send(`POST issue/ENG-1/comment {"body":%s}`, doc); a.Code != http.StatusCreated {
			t.Errorf("%s: %d %s", filepath.Base(sample), a.Code, a.Body)
		}
	}
}
