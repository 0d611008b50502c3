package mcp

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/commands/internal/settings"
	"github.com/planledger/planledger/ledger"
)

const (
	rootsID = "roots"
	// rootsWait is ample, since a client answers without asking its user.
	rootsWait = 10 * time.Second
)

// workspace is the folder that a call works in: its .planledger.yaml counts, and downloads go below it.
type workspace struct {
	dir     string
	project settings.Project
	// stray says that nobody chose the folder: it is only where the client started the server.
	stray bool
}

func noWorkspace(format string, args ...any) error {
	return ledger.Errorf(ledger.SetupRequired, format, args...).
		WithHint("Ask a person to open the repository's folder in the client, or to add `--workspace FOLDER` to this server's arguments.")
}

// findWorkspace takes the folder from the server's arguments or, failing that, from the client. Editors start a server
// in the home folder, where the repository's limits would not be found. So where the workspace is in doubt, the call is
// refused. It gives a question instead if the client must first call again with its roots.
func findWorkspace(ctx context.Context, s *settings.Settings, named *string, request *sdk.CallToolRequest) (workspace, *sdk.CallToolResult, error) {
	// With no folder open, an editor leaves its variable as it is, or puts nothing or the home folder in its place.
	if named != nil && *named != "" && !strings.Contains(*named, "${") && !app.IsStray(s, s.Absolute(*named)) {
		w, err := choose(s, []string{s.Absolute(*named)})
		return w, nil, err
	}
	roots, question, err := askRoots(ctx, request)
	switch {
	case question != nil || err != nil:
		return workspace{}, question, err
	case roots == nil && named != nil:
		return workspace{}, nil, noWorkspace("--workspace is %q, which is no repository's folder, and the client names none", *named)
	}
	var dirs []string
	for _, root := range roots {
		dir, local := folderOf(root)
		if !local {
			return workspace{}, nil, noWorkspace("the client's workspace is not a folder of this machine")
		}
		// A server that was started further in may be nearer to another .planledger.yaml.
		if rest, err := filepath.Rel(dir, s.Dir()); err == nil && filepath.IsLocal(rest) && !app.IsStray(s, s.Dir()) {
			dir = s.Dir()
		}
		dirs = append(dirs, dir)
	}
	if !app.IsStray(s, s.Dir()) {
		dirs = append(dirs, s.Dir())
	}
	if len(dirs) == 0 {
		return workspace{dir: s.Dir(), stray: true}, nil, nil
	}
	w, err := choose(s, dirs)
	return w, nil, err
}

// askRoots gives nil for a client that has no roots to give, and an empty list for one with no folder open.
//
//nolint:staticcheck // Roots are deprecated, and still the only way in which VS Code names its folders to a user's server.
func askRoots(ctx context.Context, request *sdk.CallToolRequest) (roots []*sdk.Root, question *sdk.CallToolResult, err error) {
	if can := request.ClientCapabilities(); can == nil || can.RootsV2 == nil {
		return nil, nil, nil
	}
	answer, _ := request.Params.InputResponses[rootsID].(*sdk.ListRootsResult)
	switch {
	case answer != nil:
	case answersByCalling(request):
		return nil, &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{rootsID: &sdk.ListRootsParams{}}}, nil
	default:
		ctx, cancel := context.WithTimeout(ctx, rootsWait)
		defer cancel()
		if answer, err = request.Session.ListRoots(ctx, nil); err != nil {
			return nil, nil, noWorkspace("the client did not say which folders are open: %v", err)
		}
	}
	return append([]*sdk.Root{}, answer.Roots...), nil, nil
}

// folderOf reads a root, which is a file URL or, from Cursor, a bare path.
//
//nolint:staticcheck // See askRoots.
func folderOf(root *sdk.Root) (dir string, local bool) {
	if root == nil {
		return "", false
	}
	if filepath.IsAbs(root.URI) {
		return filepath.Clean(root.URI), true
	}
	u, err := url.Parse(root.URI)
	if err != nil || u.Scheme != "file" {
		return "", false
	}
	// On Windows a drive follows the first slash, and a host is a share's.
	if drive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(drive) != "" {
		u.Path = drive
	} else if u.Host != "" && u.Host != "localhost" {
		u.Path = "//" + u.Host + u.Path
	}
	dir = filepath.Clean(filepath.FromSlash(u.Path))
	return dir, filepath.IsAbs(dir)
}

// choose takes the first folder that has a .planledger.yaml, or else the first. A call does not say which folder it is
// about, so files that differ leave no safe choice.
func choose(s *settings.Settings, dirs []string) (workspace, error) {
	chosen := workspace{dir: dirs[0]}
	for _, dir := range dirs {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return chosen, noWorkspace("the workspace %s is not a folder that this server can see", dir)
		}
		switch project, err := s.In(dir).Project(); {
		case err != nil:
			return chosen, err
		case project.Path == "":
		case chosen.project.Path == "":
			chosen = workspace{dir: dir, project: project}
		case rulesOf(project) != rulesOf(chosen.project):
			return chosen, noWorkspace("the open folders have different rules, in %s and %s", chosen.project.Path, project.Path)
		}
	}
	return chosen, nil
}

func rulesOf(p settings.Project) string {
	p.Path = ""
	return string(ledger.MustJSON(p))
}
