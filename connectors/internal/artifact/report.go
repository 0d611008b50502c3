package artifact

import "io"

// PreviewNote tells someone who has not confirmed a download how to go on.
func PreviewNote(exists, overwrite bool) string {
	note := "Nothing was written. Repeat this with --confirm to save it."
	if exists && overwrite {
		note += " Files of the same name will be replaced."
	} else if exists {
		note += " Something is already there: to replace files of the same name, add --overwrite."
	}
	return note
}

// Meter reads In, and tells Report, if there is one, how much has come.
type Meter struct {
	In     io.Reader
	Total  int64
	Report func(done, total int64)

	done int64
}

func (m *Meter) Read(p []byte) (int, error) {
	n, err := m.In.Read(p)
	if m.done += int64(n); m.Report != nil && n > 0 {
		// A service may give the size of the contents, which their zip can pass.
		if m.done > m.Total {
			m.Total = 0
		}
		m.Report(m.done, m.Total)
	}
	return n, err
}
