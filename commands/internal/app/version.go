package app

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/planledger/planledger/ledger"
)

// version is set by a release's linker flags.
var version string

// Build describes this program.
type Build struct {
	Version     string `json:"version"`
	Commit      string `json:"commit,omitempty"`
	Go          string `json:"go"`
	Platform    string `json:"platform"`
	EventFormat int    `json:"eventFormat"`
}

// ThisBuild describes the running program.
func ThisBuild() Build { return thisBuild() }

var thisBuild = sync.OnceValue(readBuild)

func readBuild() Build {
	b := Build{Version: version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, EventFormat: ledger.Format}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = cmp.Or(b.Version, info.Main.Version)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.Commit = setting.Value
			}
		}
	}
	b.Version = cmp.Or(b.Version, "(devel)")
	return b
}
