package simulator_test

import (
	"maps"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestAttachmentsAgreeWithTheCassettes(t *testing.T) {
	for _, name := range []string{"issue-attachments-contextpath", "issue-download-contextpath"} {
		cassette := decode[struct {
			Interactions []struct {
				Request  struct{ Path, Query string }
				Response struct {
					Status int
					Header map[string][]string
					Body   string
				}
			}
		}](check(os.ReadFile(dataPath(t, "cassettes/"+name+".datacenter.json"))))
		c := dataCenter(t)
		id := strconv.Itoa(c.AttachAs("dana", "ENG-1", "rows.csv", []byte("summary,status\nENG-1,To Do\n")).ID)
		ours := strings.NewReplacer("/jira/", "/", "ENG-4", "ENG-1", "10000", id)
		for _, recorded := range cassette.Interactions {
			a := c.do(recorded.Response.Status, "GET %s?%s", ours.Replace(recorded.Request.Path), recorded.Request.Query)
			for header, values := range recorded.Response.Header {
				equal(t, header, a.Header().Get(header), values[0])
			}
			if !strings.HasPrefix(recorded.Response.Body, "{") {
				equal(t, "the content", a.Body.String(), recorded.Response.Body)
				continue
			}
			if address := "/jira/secure/attachment/" + id + "/rows.csv"; !strings.Contains(a.Body.String(), address) {
				t.Errorf("%s lacks %s", a.Body, address)
			}
			want, got := map[string]reflect.Type{}, map[string]reflect.Type{}
			shape(decode[any]([]byte(recorded.Response.Body)), "", want)
			shape(decode[any](a.Body.Bytes()), "", got)
			for _, path := range slices.Sorted(maps.Keys(want)) {
				equal(t, path, got[path], want[path])
			}
			equal(t, "an id at the top", got[".id"], want[".id"])
		}
	}
}

func TestAnUploadNeedsItsHeaderAndAPartCalledFile(t *testing.T) {
	onBoth(t, func(c client) {
		upload := func(token, part string) int {
			r := c.request("POST issue/ENG-1/attachments --b\r\nContent-Disposition: form-data; name=" + part + "; filename=a\r\n\r\nx\r\n--b--\r\n")
			r.Header.Set("Content-Type", "multipart/form-data; boundary=b")
			r.Header.Set("X-Atlassian-Token", token)
			w := httptest.NewRecorder()
			c.ServeHTTP(w, r)
			return w.Code*10 + len(c.Issue("ENG-1").Attachments)
		}
		equal(c.t, "the statuses and counts", [3]int{upload("", "file"), upload("no-check", "data"), upload("no-check", "file")}, [3]int{4030, 2000, 2001})
	})
}

func secondNameKept(c client) string {
	c.Attach("ENG-2", "a.png", 1)
	return strconv.FormatBool(c.AttachAs("dana", "ENG-2", "a.png", nil).Name == "a.png")
}

func attachmentsAfterAnImageIsLost(c client) string {
	shot := c.AttachAs("dana", "ENG-2", "a.png", nil)
	body := document(`{"type":"mediaSingle","content":[{"type":"media","attrs":{"type":"file","collection":"","id":"` + shot.MediaID() + `"}}]}`)
	c.do(200, `PUT issue/ENG-2/comment/%s {"body":%s}`, c.do(201, `POST issue/ENG-2/comment {"body":%s}`, body).at("id"), c.text("x"))
	return strconv.Itoa(len(c.Issue("ENG-2").Attachments))
}
