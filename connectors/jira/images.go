package jira

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/planledger/planledger/connectors/jira/internal/markup"
	"github.com/planledger/planledger/connectors/jira/internal/rest"
	"github.com/planledger/planledger/ledger"
)

// In a text, ![](NAME) shows an attachment of the issue, and ![](@name) the one that a step of the same set adds. The
// meaning of such an address is the file's name, with its media id on Cloud, or else with the step's "@name".

const (
	imageField = "image"
	// maxImages bounds the attachments that one text shows, since on Cloud each takes a request to find.
	maxImages = 50
	// unknownMedia stands in a plan for the media id of a file that has yet to be uploaded. An attempt learns the real one.
	unknownMedia = "00000000-0000-0000-0000-000000000000"
)

// upload is what an attachment.add step of the same set will add.
type upload struct{ step, issue, name string }

// noteUploads tells each step of the attachments that the set adds.
func noteUploads(steps []*step, issues map[string]*rest.Issue, bound map[string]ledger.Target) {
	var uploads []upload
	for _, s := range steps {
		if add, ok := s.write.(*addAttachment); ok && issues[s.Key] != nil {
			uploads = append(uploads, upload{s.name, string(issues[s.Key].ID), add.Name})
		}
	}
	for _, s := range steps {
		s.uploads, s.applied = uploads, bound
	}
}

// localImages lists the addresses of a text's images that could be attachments.
func localImages(t text) []string {
	if t.raw || !strings.Contains(t.typed, "![") {
		return nil
	}
	found, _ := markup.FindLookalikes(t.typed, false) // converting the text gives the same error
	var addresses []string
	for _, image := range found.Images {
		if !image.Linked {
			addresses = append(addresses, image.Address)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}

// resolveImages notes which attachment each image shows. One that names none stays text, with a warning.
func (s *scene) resolveImages(ctx context.Context, t text) error {
	addresses := localImages(t)
	if len(addresses) > maxImages {
		s.refuse(t.field, "has more than %d images", maxImages)
		return nil
	}
	for _, address := range addresses {
		var planned meaning
		if s.checking() {
			if planned = s.recorded.Names[nameKey(imageField, address)]; planned.Name == "" {
				continue
			}
		}
		m, err := planned, error(nil)
		if !ledger.IsRef(planned.ID) { // [scene.checkImages] looks at the others
			m, err = s.findImage(ctx, t.field, address)
		}
		switch {
		case err != nil:
			return err
		case m.Name == "":
		case !s.client.Cloud() && !markup.ShowableInWiki(m.Name):
			s.refuse(t.field, "wiki markup cannot show a file called %.80q: attach it under a name without ! | ^ or brackets", m.Name)
		default:
			s.note(imageField, address, m)
		}
	}
	return nil
}

func (s *scene) findImage(ctx context.Context, field, address string) (meaning, error) {
	if s.issue == nil {
		if ledger.IsRef(address) {
			s.refuse(field, "a new issue has no attachments yet: show %s in a later step, such as description.update or comment.add", address)
		}
		return meaning{}, nil
	}
	for _, u := range slices.Backward(s.uploads) {
		switch {
		case u.issue != string(s.issue.ID) || address != u.step && address != u.name:
		case u.step == "@":
			s.refuse(field, "a step of this set attaches %s: give that step an id, and write ![](@ID)", address)
			return meaning{}, nil
		default:
			return meaning{Name: u.name, ID: u.step}, nil
		}
	}
	all, err := s.attachments(ctx)
	if ledger.IsRef(address) && err == nil {
		// In a retry, the step may have been applied already.
		if added := withID(all, s.applied[address].ID); added != nil {
			return meaning{Name: added.Name, ID: address}, nil
		}
		s.refuse(field, "no attachment.add step for %s has the id %q", s.issue.Key, address[1:])
		return meaning{}, nil
	}
	newest := newestCalled(all, address)
	if newest == nil {
		return meaning{}, err
	}
	m := meaning{Name: newest.Name, ID: string(newest.ID)}
	if s.client.Cloud() {
		m.ID, err = s.mediaID(ctx, newest.ID)
	}
	return m, err
}

// attachments reads the issue's, which only a text with an image needs.
func (s *scene) attachments(ctx context.Context) ([]rest.Attachment, error) {
	if pending(s.issue) {
		return nil, nil
	}
	return s.reads.attachments.get(struct{}{}, func() ([]rest.Attachment, error) {
		issue, err := s.client.Issue(ctx, string(s.issue.ID), attachmentsView())
		if err != nil {
			return nil, err
		}
		return issue.Attachments()
	})
}

// newestCalled is the attachment that wiki markup shows for a name, or nil.
func newestCalled(all []rest.Attachment, name string) (newest *rest.Attachment) {
	for i, a := range all {
		if a.Name == name && (newest == nil || cmp.Or(a.Created.Compare(newest.Created.Time), a.ID.Compare(newest.ID)) > 0) {
			newest = &all[i]
		}
	}
	return newest
}

func (s *scene) mediaID(ctx context.Context, attachment rest.ID) (string, error) {
	return s.lookups.media.get(attachment, func() (string, error) { return s.client.MediaID(ctx, attachment) })
}

// showImages lets a text's conversion show the attachments, and names them in the preview.
func (d *draft) showImages(t text, names markup.Accounts) {
	var shown []string
	for _, address := range localImages(t) {
		m, found := d.notes.Names[nameKey(imageField, address)]
		if !found {
			continue
		}
		if ledger.IsRef(m.ID) {
			m.ID = cmp.Or(d.notes.media[m.ID], unknownMedia)
		}
		names.Show(address, m.Name, m.ID)
		shown = append(shown, m.Name)
	}
	d.warnOfEach("Shows these attachments", shown)
}

// imageSteps gives the name of each file that the text shows and a step adds, by that step's "@name".
func (d *draft) imageSteps() map[string]string {
	var steps map[string]string
	for key, m := range d.notes.Names {
		if strings.HasPrefix(key, imageField+": ") && ledger.IsRef(m.ID) {
			if steps == nil {
				steps = map[string]string{}
			}
			steps[m.ID] = m.Name
		}
	}
	return steps
}

func (d *draft) imageRefs() []string { return slices.Sorted(maps.Keys(d.imageSteps())) }

// bindImages learns the media ids of the files that earlier steps have added. One that is gone keeps [unknownMedia],
// which only a look for a write can meet, since a check refuses it.
func (s *scene) bindImages(ctx context.Context) error {
	for _, ref := range s.imageRefs() {
		if id := s.bound[ref].ID; s.client.Cloud() && rest.IsID(id) {
			media, err := s.mediaID(ctx, rest.ID(id))
			if rest.UnlessNotFound(err) != nil {
				return err
			}
			s.bindImage(ref, media)
		}
	}
	return nil
}

func (d *draft) bindImage(ref, media string) {
	if d.notes.media == nil {
		d.notes.media = map[string]string{}
	}
	d.notes.media[ref], d.asTyped = media, cmp.Or(d.asTyped, d.write)
}

// checkImages reports each file of an earlier step that the text would no longer show.
func (s *scene) checkImages(ctx context.Context) (changes []ledger.Change, err error) {
	for _, ref := range s.imageRefs() {
		var all []rest.Attachment
		if s.issue != nil {
			if all, err = s.attachments(ctx); err != nil {
				return nil, err
			}
		}
		name := s.imageSteps()[ref]
		added := withID(all, s.bound[ref].ID)
		if added == nil || s.client.Cloud() && s.notes.media[ref] == "" || !s.client.Cloud() && added != newestCalled(all, name) {
			changes = append(changes, ledger.Change{
				Field: nameKey(imageField, ref), Expected: quoted(name), Found: quoted("gone, not known, or hidden by a newer file of its name"),
			})
		}
	}
	return changes, nil
}

// recordImages puts the media ids that the text was sent with into a receipt, since an undo must know that text.
func (d *draft) recordImages(r *ledger.Receipt) {
	for ref, media := range d.notes.media {
		r.Effects[nameKey(imageField, ref)] = quoted(media)
	}
}

func (d *draft) recallImages(r *ledger.Receipt) {
	for _, ref := range d.imageRefs() {
		if media := unquoted(r.Effects[nameKey(imageField, ref)]); media != "" {
			d.bindImage(ref, media)
		}
	}
}

// warnOfFileLosses says which of the files that a comment shows Cloud may delete, once its text is another or none.
func (d *draft) warnOfFileLosses(old, stored ledger.JSON) {
	if d.client.Cloud() {
		d.warnOfLosses(commentField, slices.DeleteFunc(d.losses(markup.WithoutMediaOf(old, stored)), func(l markup.Loss) bool { return !l.Files }))
	}
}
