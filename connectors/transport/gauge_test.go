package transport

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"
)

func TestAnEndpointsBucketSetsThePaceBeforeAny429(t *testing.T) {
	var g gauge
	now := time.Now()
	reply := func(method, path string, left int) float64 {
		s := readSignal(&http.Response{StatusCode: http.StatusOK, Header: http.Header{
			"Ratelimit":         {`"global-app-quota";r=9;t=60, "jira-burst-based";r=` + strconv.Itoa(left) + ";t=1"},
			"X-Ratelimit-Limit": {"400"},
		}}, now)
		g.observe(httptest.NewRequestWithContext(t.Context(), method, path, nil), time.Millisecond, &s, now)
		return s.ceiling
	}
	for i := range 3 {
		if rate := reply(http.MethodGet, "/issue/"+strconv.Itoa(i), 399); rate != 0 {
			t.Errorf("a full bucket set a pace of %v", rate)
		}
	}
	// One request in four is a PUT, of which 50 a second flow in.
	if rate := reply(http.MethodPut, "/issue/1", 100); rate != 200 {
		t.Errorf("a bucket at its reserve set a pace of %v, want 200", rate)
	}
	if rate := reply(http.MethodGet, "/issue/4", 100); rate != 125 {
		t.Errorf("a tighter endpoint set a pace of %v, want 125", rate)
	}
	if rate := reply(http.MethodPost, "/issue/4/comment", 100); rate != 0 {
		t.Errorf("a looser endpoint lifted the pace to %v", rate)
	}
}
