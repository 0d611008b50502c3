package jira_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/planledger/planledger/connectors/fault"
)

const specFolder = recordingsFolder + "/openapi"

// specRoutes has every operation of Atlassian's specs, literal paths before those with variables. It is empty where the
// specs, which the repository lacks, are not at hand.
var specRoutes = sync.OnceValues(func() (routes []routers.Route, err error) {
	if _, missing := os.Stat(specFolder); missing == nil {
		for _, name := range []string{"platform-v3.json", "agile-1.0.json"} {
			spec, err := openapi3.NewLoader().LoadFromFile(filepath.Join(specFolder, name))
			if err != nil {
				return nil, err
			}
			for _, template := range slices.Sorted(maps.Keys(spec.Paths.Map())) {
				item := spec.Paths.Value(template)
				for method, operation := range item.Operations() {
					routes = append(routes, routers.Route{Spec: spec, Path: template, PathItem: item, Method: method, Operation: operation})
				}
			}
		}
	}
	return routes, nil
})

var (
	jiraOffset   = regexp.MustCompile(`("started":"[^"]+\+\d\d)(\d\d)"`)
	clearedField = regexp.MustCompile(`("(accountId|assignee|description|environment|security|parent|duedate|customfield_\d+)"):null`)
	unspecified  = regexp.MustCompile(`/attachment|/watchers$|/version(/\d+)?$|/issue/rank$|/board/\d+/(project|configuration)$|^POST .*/sprint(/\d+)?$`)
	// checked holds the requests that some test has already had checked.
	checked sync.Map
)

func checkAgainstSpec(t *testing.T, log []fault.Entry) {
	t.Helper()
	routes, err := specRoutes()
	must(t, err)
	for _, e := range log {
		// The copy of the spec is cut down, and has none of these paths.
		if unspecified.MatchString(e.Method + " " + e.Path) {
			continue
		}
		id := e.Method + " " + e.Path + "?" + e.Query + " " + string(e.Body)
		if _, known := checked.LoadOrStore(id, true); known || len(routes) == 0 || e.Path == "/_edge/tenant_info" {
			continue
		}
		if err := fitsSpec(routes, e.Request); err != nil {
			t.Errorf("%s: %v", id, err)
		}
	}
}

// asSpecified undoes the two ways in which a request must break the spec's schemas, as the spec's own prose and
// examples do: a worklog's start has no colon in its offset, and null clears a field.
func asSpecified(body []byte) []byte {
	return clearedField.ReplaceAll(jiraOffset.ReplaceAll(body, []byte(`$1:$2"`)), []byte(`$1:""`))
}

func fitsSpec(routes []routers.Route, sent fault.Request) error {
	path := sent.Path[strings.Index(sent.Path, "/rest/"):]
	for _, route := range routes {
		variables, ok := matchPath(route.Path, path)
		if !ok || route.Method != sent.Method {
			continue
		}
		r := httptest.NewRequestWithContext(context.Background(), sent.Method, path+"?"+sent.Query, bytes.NewReader(asSpecified(sent.Body)))
		r.Header = sent.Header.Clone()
		for name := range r.URL.Query() {
			if route.Operation.Parameters.GetByInAndName("query", name) == nil {
				return fmt.Errorf("the spec has no parameter %s", name)
			}
		}
		return openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
			Request: r, PathParams: variables, Route: &route,
			Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
		})
	}
	return fmt.Errorf("the spec has no %s %s", sent.Method, path)
}

func matchPath(template, path string) (map[string]string, bool) {
	want, got, variables := strings.Split(template, "/"), strings.Split(path, "/"), map[string]string{}
	return variables, slices.EqualFunc(want, got, func(w, g string) bool {
		if strings.HasPrefix(w, "{") {
			variables[strings.Trim(w, "{}")] = g
			return true
		}
		return w == g
	})
}

// Every test on a Cloud simulator ends with the check of its requests. This one shows that the check can fail.
func TestSpecCheckRefusesWhatTheSpecDoes(t *testing.T) {
	routes, err := specRoutes()
	if must(t, err); len(routes) == 0 {
		t.Skip("Atlassian's specs are not in ../shared/data/jira, so no test checks its requests against them")
	}
	for _, r := range []fault.Request{
		{Method: "GET", Path: "/rest/api/3/search"},
		{Method: "GET", Path: "/rest/api/3/issue/1", Query: "field=x"},
		{Method: "GET", Path: "/rest/api/3/issue/1/comment", Query: "orderBy=newest"},
		{Method: "POST", Path: "/rest/api/3/issue/bulkfetch", Body: []byte(`{"issueIdsOrKeys":["1"],"expand":"names"}`)},
	} {
		if r.Header = (map[string][]string{"Content-Type": {"application/json"}}); fitsSpec(routes, r) == nil {
			t.Errorf("%s %s?%s %s passed", r.Method, r.Path, r.Query, r.Body)
		}
	}
}
