package source

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/decide/fault"
	"github.com/chartwright/chartwright/internal/decide/history"
	"github.com/chartwright/chartwright/internal/decide/plan"
	"github.com/chartwright/chartwright/internal/world/git"
)

// revision is a file as one commit of the release branch left it.
type revision struct {
	history.Moment
	// blob is empty if the commit removed the file.
	blob git.OID
	// data is the content of anything but a Chart.yaml. identity is that of a Chart.yaml, unless broken says why not.
	data     []byte
	identity plan.Identity
	broken   error
}

// readHistories gives each chart its past.
func (r *Repository) readHistories(ctx context.Context, charts []*Chart) error {
	if r.Tip == nil {
		return nil
	}
	files := make([]string, len(charts))
	for i, c := range charts {
		files[i] = c.File()
	}
	configurations, lineages, err := r.lineages(ctx, files)
	if err != nil {
		return err
	}
	if len(configurations) > 0 && r.Main == nil {
		r.configurations, r.configured = validConfigurations(configurations), configurations[0].Commit
	}
	for i, c := range charts {
		c.setHistory(lineages[i])
	}
	return nil
}

// validConfigurations passes over invalid revisions, so that a typo and its repair do not restart the count of versions.
func validConfigurations(revisions []revision) (valid []history.Configuration) {
	for _, rev := range revisions {
		if rev.data == nil {
			break
		}
		if file, err := config.Parse(config.Path, rev.data); err == nil {
			valid = append(valid, history.Configuration{Moment: rev.Moment, File: file})
		}
	}
	return valid
}

// histories returns each file's revisions, newest first, from one walk and one fetch.
func (r *Repository) histories(ctx context.Context, files []string) (map[string][]revision, error) {
	log, err := r.Git.FileLog(ctx, r.Tip.Commit, files)
	if err != nil {
		return nil, err
	}
	var blobs []git.OID
	for _, entry := range log {
		for _, change := range entry.Changes {
			if change.New.IsFile() && !r.Cache.identities.Contains(change.New.ID) {
				blobs = append(blobs, change.New.ID)
			}
		}
	}
	if err := r.Git.FetchBlobs(ctx, blobs); err != nil {
		return nil, err
	}
	histories := map[string][]revision{}
	for age, entry := range log {
		for _, change := range entry.Changes {
			rev := revision{Moment: history.Moment{Commit: entry.Commit, Time: entry.Time, Age: age}, blob: change.New.ID}
			if change.Path == config.Path {
				rev.data, err = r.smallFile(ctx, change.New)
			} else {
				rev.identity, err = r.identity(ctx, change.Path, change.New)
			}
			if fault.IsFixable(err) && change.Path != config.Path {
				rev.broken, err = err, nil
			}
			if err != nil {
				return nil, err
			}
			histories[change.Path] = append(histories[change.Path], rev)
		}
	}
	return histories, nil
}

func (r *Repository) identity(ctx context.Context, file string, object git.Object) (plan.Identity, error) {
	if identity, known := r.Cache.identities.Get(object.ID); known && object.IsFile() {
		return identity, nil
	}
	data, err := r.smallFile(ctx, object)
	if err != nil {
		return plan.Identity{}, err
	}
	identity, err := plan.ReadIdentity(file, data)
	if err == nil {
		r.Cache.identities.Add(object.ID, identity)
	}
	return identity, err
}

// smallFile returns nil for an absent path, and no bytes for anything but a file of a sane size.
func (r *Repository) smallFile(ctx context.Context, object git.Object) ([]byte, error) {
	if object.ID == "" {
		return nil, nil
	}
	if !object.IsFile() {
		return []byte{}, nil
	}
	if size, err := r.Git.BlobSize(ctx, object.ID); err != nil || size > config.MaxBytes || size == 0 {
		return []byte{}, err
	}
	return r.Git.ReadBlob(ctx, object.ID)
}

// lineage is a Chart.yaml's revisions, newest first, through every place that it was moved from.
type lineage struct {
	// files holds those places, the present one first, and moves the commit that brought it to each but the last.
	files     []string
	moves     []git.OID
	revisions []revision
	// removed is the commit that removed the file before its first revision there, if one did.
	removed git.OID
}

// lineages returns the configuration's revisions, and the lineage of each Chart.yaml.
func (r *Repository) lineages(ctx context.Context, chartFiles []string) ([]revision, []lineage, error) {
	lineages := make([]lineage, len(chartFiles))
	for i, file := range chartFiles {
		lineages[i].files = []string{file}
	}
	for {
		files := []string{config.Path}
		for _, l := range lineages {
			files = append(files, l.files...)
		}
		histories, err := r.histories(ctx, files)
		if err != nil {
			return nil, nil, err
		}
		for i := range lineages {
			lineages[i].collect(histories)
		}
		moved, err := r.findMoves(ctx, lineages)
		// A move explains a gap better than a removal does, so those are looked for first.
		more := moved
		for i := 0; i < len(lineages) && !moved; i++ {
			more = lineages[i].bridge() || more
		}
		if !more || err != nil {
			return histories[config.Path], lineages, err
		}
	}
}

func (l *lineage) collect(histories map[string][]revision) {
	l.revisions = nil
	for i, file := range l.files {
		revisions := histories[file]
		if i > 0 {
			// From just before the move, in which the file was removed from here.
			revisions = revisions[1+slices.IndexFunc(revisions, func(rev revision) bool { return rev.Commit == l.moves[i-1] }):]
		}
		l.removed = ""
		if end := slices.IndexFunc(revisions, func(rev revision) bool { return rev.blob == "" }); end >= 0 {
			revisions, l.removed = revisions[:end], revisions[end].Commit
		}
		l.revisions = append(l.revisions, revisions...)
	}
}

// bridge extends a lineage past a removal of its file that was later undone, and reports whether there was one.
func (l *lineage) bridge() bool {
	if l.removed == "" || len(l.revisions) == 0 || slices.Contains(l.moves, l.removed) {
		return false
	}
	l.files, l.moves = append(l.files, l.files[len(l.files)-1]), append(l.moves, l.removed)
	return true
}

// findMoves extends each lineage whose first commit also removed a chart of the same name.
func (r *Repository) findMoves(ctx context.Context, lineages []lineage) (found bool, err error) {
	firsts := map[git.OID][]*lineage{}
	for i := range lineages {
		if l := &lineages[i]; len(l.revisions) > 0 {
			if commit := l.revisions[len(l.revisions)-1].Commit; !slices.Contains(l.moves, commit) {
				firsts[commit] = append(firsts[commit], l)
			}
		}
	}
	removals, err := r.Git.Removals(ctx, slices.Sorted(maps.Keys(firsts)))
	for _, removal := range removals {
		for _, removed := range removal.Changes {
			if path.Base(removed.Path) != "Chart.yaml" {
				continue
			}
			old, err := r.identity(ctx, removed.Path, removed.Old)
			if err != nil && !fault.IsFixable(err) {
				return false, err
			}
			for _, l := range firsts[removal.Commit] {
				added := l.revisions[len(l.revisions)-1].identity
				if old.Name != "" && added.Name == old.Name && !slices.Contains(l.moves, removal.Commit) {
					l.files, l.moves, found = append(l.files, removed.Path), append(l.moves, removal.Commit), true
				}
			}
		}
	}
	return found, err
}
