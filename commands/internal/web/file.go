package web

import (
	"cmp"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/planledger/planledger/commands/internal/app"
	"github.com/planledger/planledger/internal/terminal"
)

// maxPictureBytes bounds what a phone fetches unasked.
const maxPictureBytes = 5 << 20

// attachment is the file that a plan will send.
type attachment struct {
	Name, Size, URL string
	Picture         bool
}

// Attachment is nil once the plan has ended, since the ledger then drops the file.
func (c card) Attachment() *attachment {
	if !c.File().Valid() || !c.Status.Open() {
		return nil
	}
	name, size := fileName(c.Plan), c.File().Size()
	return &attachment{
		Name: name, Size: humanize.Bytes(uint64(size)), URL: "/plans/" + string(c.PlanID) + "/file?token=" + c.token,
		Picture: pictureType(name) != "" && size <= maxPictureBytes,
	}
}

func fileName(p *app.Plan) string {
	return cmp.Or(terminal.Readable(p.IntendedAfter["attachment"], false), "the file")
}

// pictureType knows only formats that can hold no script, so not SVG.
func pictureType(name string) string {
	return map[string]string{
		".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif", ".webp": "image/webp",
	}[strings.ToLower(path.Ext(name))]
}

// file gives an approver the very bytes that a plan sends. They are always a download, and never a page of this origin.
func (s *Server) file(w http.ResponseWriter, r *http.Request) {
	shown := s.app.Queries.Show(r.Context(), r.PathValue("id"))
	err := shown.Err()
	if err == nil {
		name := fileName(shown.Plan)
		w.Header().Set("Content-Type", cmp.Or(pictureType(name), "application/octet-stream"))
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		w.Header().Set("Content-Length", strconv.FormatInt(shown.File().Size(), 10))
		body := &begun{ResponseWriter: w}
		if err = s.app.Queries.WriteFileOf(r.Context(), shown.PlanID, body); err != nil && body.began {
			panic(http.ErrAbortHandler)
		}
	}
	if err != nil {
		w.Header().Del("Content-Disposition")
		refuse(w, http.StatusConflict, err)
	}
}

// begun notes whether it is too late to answer with an error.
type begun struct {
	http.ResponseWriter
	began bool
}

func (b *begun) Write(p []byte) (int, error) {
	b.began = true
	return b.ResponseWriter.Write(p)
}
