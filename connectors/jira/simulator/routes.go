package simulator

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/segmentio/encoding/json"
)

type handler func(*call) (reply, error)

// access says what an anonymous caller gets: 401 from a route for members, and from the others what a user who can
// see nothing would get.
type access bool

const (
	anyone  access = false
	members access = true
)

type route struct {
	method  string
	parts   []string
	access  access
	handle  handler
	onIssue bool
	agile   bool
}

// routesOf lists the API. In a path, K is an issue and * is any part. The first match wins.
func routesOf(deployment Deployment) []route {
	var routes []route
	under := func(prefix string) func(string, access, handler) {
		return func(pattern string, who access, handle handler) {
			method, path, _ := strings.Cut(pattern, " ")
			routes = append(routes, route{
				method: method, parts: strings.Split(prefix+path, "/"), access: who, handle: handle,
				onIssue: strings.HasPrefix(path, "issue/K"), agile: strings.Contains(prefix, "agile"),
			})
		}
	}
	api, agile := under("rest/api/2/"), under("rest/agile/1.0/")

	api("GET issue/K", anyone, (*call).getIssue)
	api("PUT issue/K", anyone, withBody((*call).editIssue))
	api("POST issue", members, withBody((*call).createIssue))
	api("GET issue/createmeta/*/issuetypes", members, (*call).getCreateTypes)
	api("GET issue/createmeta/*/issuetypes/*", members, (*call).getCreateFields)
	api("GET issue/K/editmeta", anyone, (*call).getEditMeta)
	api("GET issue/K/transitions", anyone, (*call).getTransitions)
	api("POST issue/K/transitions", anyone, withBody((*call).transitionIssue))
	api("PUT issue/K/assignee", anyone, withBody((*call).assignIssue))

	api("POST issue/K/comment", anyone, withBody((*call).addComment))
	api("GET issue/K/comment", anyone, (*call).getComments)
	api("GET issue/K/comment/*", anyone, (*call).getComment)
	api("PUT issue/K/comment/*", anyone, withBody((*call).updateComment))
	api("DELETE issue/K/comment/*", anyone, (*call).deleteComment)
	api("GET comment/*/properties", members, (*call).getCommentProperties)
	api("GET comment/*/properties/*", members, (*call).getCommentProperties)

	api("POST issue/K/attachments", anyone, (*call).addAttachments)
	api("GET attachment/meta", members, (*call).getAttachmentSettings)
	api("GET attachment/*", anyone, (*call).getAttachment)
	api("DELETE attachment/*", anyone, (*call).deleteAttachment)
	if deployment == Cloud {
		api("GET attachment/content/*", anyone, (*call).getAttachmentContent)
	} else {
		under("")("GET secure/attachment/*/*", anyone, (*call).getAttachmentContent)
	}

	api("GET issue/K/properties", anyone, (*call).getIssueProperties)
	api("GET issue/K/properties/*", anyone, (*call).getIssueProperties)
	api("PUT issue/K/properties/*", anyone, withBody((*call).setIssueProperty))
	api("DELETE issue/K/properties/*", anyone, (*call).deleteIssueProperty)

	api("POST issueLink", members, withBody((*call).addLink))
	api("GET issueLink/*", members, (*call).getLink)
	api("DELETE issueLink/*", members, (*call).deleteLink)
	api("GET issueLinkType", members, (*call).getLinkTypes)
	api("GET issue/K/remotelink", anyone, (*call).getRemoteLinks)
	api("POST issue/K/remotelink", anyone, withBody((*call).putRemoteLink))
	api("DELETE issue/K/remotelink", anyone, (*call).deleteRemoteLink)
	api("GET issue/K/remotelink/*", anyone, (*call).getRemoteLinks)
	api("PUT issue/K/remotelink/*", anyone, withBody((*call).putRemoteLink))
	api("DELETE issue/K/remotelink/*", anyone, (*call).deleteRemoteLink)

	api("GET issue/K/worklog", anyone, (*call).getWorklogs)
	api("POST issue/K/worklog", anyone, withBody((*call).addWorklog))
	api("GET issue/K/worklog/*", anyone, (*call).getWorklog)
	api("PUT issue/K/worklog/*", anyone, withBody((*call).updateWorklog))
	api("DELETE issue/K/worklog/*", anyone, (*call).deleteWorklog)

	if deployment == Cloud {
		under("")("GET _edge/tenant_info", anyone, func(*call) (reply, error) { return ok(object{"cloudId": CloudID}) })
		api("POST issue/bulkfetch", anyone, withBody((*call).bulkFetch))
		api("GET issue/K/changelog", anyone, (*call).getChangelog)
		api("POST comment/list", anyone, withBody((*call).listComments))
		api("GET issue/K/worklog/*/properties/*", anyone, (*call).getWorklogProperty)
		api("GET search/jql", anyone, (*call).getCloudSearch)
		api("POST search/jql", anyone, withBody((*call).searchCloud))
		api("POST search/approximate-count", anyone, withBody((*call).countMatches))
		api("POST jql/parse", anyone, withBody((*call).parseQueries))
		api("GET search", anyone, gone)
		api("POST search", anyone, gone)
		api("GET project/search", anyone, (*call).searchProjects)
	} else {
		api("GET search", anyone, (*call).getDataCenterSearch)
		api("POST search", anyone, withBody((*call).searchDataCenter))
	}

	api("GET serverInfo", anyone, (*call).getServerInfo)
	api("GET myself", members, (*call).getMyself)
	api("GET mypermissions", members, (*call).getPermissions)
	api("GET configuration", members, (*call).getConfiguration)
	api("GET field", anyone, (*call).getFields)
	api("GET priority", members, listChoices("priority"))
	api("GET resolution", members, listChoices("resolution"))
	api("GET status", members, listChoices("status"))
	api("GET project", anyone, (*call).getProjects)
	api("GET project/*", anyone, onProject((*call).getProject))
	api("GET project/*/components", anyone, listProjectChoices("components"))
	api("GET project/*/versions", anyone, onProject((*call).getVersions))
	api("POST version", members, withBody((*call).createVersion))
	api("PUT version/*", members, withBody((*call).updateVersion))
	api("GET issue/K/watchers", anyone, (*call).getWatchers)
	api("POST issue/K/watchers", members, withBody((*call).addWatcher))
	api("DELETE issue/K/watchers", members, (*call).removeWatcher)
	api("GET project/*/statuses", anyone, onProject((*call).getProjectStatuses))
	api("GET user", members, (*call).getUser)
	api("GET user/search", anyone, (*call).searchUsers)
	api("GET user/assignable/search", members, (*call).searchAssignable)

	agile("GET board", members, (*call).getBoards)
	agile("GET board/*", members, (*call).getBoard)
	agile("GET board/*/sprint", members, (*call).getSprints)
	agile("GET board/*/project", members, (*call).getBoardProjects)
	agile("GET board/*/configuration", members, (*call).getBoardConfiguration)
	agile("POST sprint", members, withBody((*call).createSprint))
	agile("POST sprint/*", members, withBody((*call).updateSprint))
	agile("PUT issue/rank", members, withBody((*call).rankIssues))
	agile("GET sprint/*", members, (*call).getSprint)
	agile("POST sprint/*/issue", members, withBody((*call).moveIssues))
	agile("POST backlog/issue", members, withBody((*call).moveIssues))
	agile("GET issue/K", members, (*call).getAgileIssue)
	return routes
}

// match returns the variable parts of a path that fits the route.
func (rt *route) match(parts []string) (args []string, matches bool) {
	if len(parts) != len(rt.parts) {
		return nil, false
	}
	variable := func(part string) bool { return part == "K" || part == "*" }
	for i, want := range rt.parts {
		if want != parts[i] && !variable(want) {
			return nil, false
		}
	}
	for i, want := range rt.parts {
		if variable(want) {
			arg, _ := url.PathUnescape(parts[i]) // net/http has refused a path that does not unescape
			args = append(args, arg)
		}
	}
	return args, true
}

// IsWrite reports whether a request to Jira asks for a change. Searches and bulk reads are POSTs that do not.
func IsWrite(r *http.Request) bool {
	if r.Method != http.MethodPost {
		return r.Method == http.MethodPut || r.Method == http.MethodDelete
	}
	for _, read := range []string{"/search", "/search/jql", "/search/approximate-count", "/jql/parse", "/issue/bulkfetch", "/comment/list"} {
		if strings.HasSuffix(r.URL.Path, read) {
			return false
		}
	}
	return true
}

func withBody[T any](handle func(*call, T) (reply, error)) handler {
	return func(c *call) (reply, error) {
		var in T
		if err := json.Unmarshal(c.body, &in); err != nil {
			return reply{}, badRequest("Invalid request payload: " + err.Error())
		}
		return handle(c, in)
	}
}

func onProject(handle func(*call, *project) (reply, error)) handler {
	return func(c *call) (reply, error) {
		p, err := c.visibleProject(c.args[0])
		if err != nil {
			return reply{}, err
		}
		return handle(c, p)
	}
}

func gone(*call) (reply, error) {
	return reply{}, refuse(http.StatusGone, "The requested API has been removed. Use /rest/api/3/search/jql.")
}
