package source

import (
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/chartwright/chartwright/internal/config"
	"github.com/chartwright/chartwright/internal/fault"
	"github.com/chartwright/chartwright/internal/git"
	"github.com/chartwright/chartwright/internal/plan"
)

// revision is a file as one commit of the release branch left it.
type revision struct {
	commit git.OID
	time   time.Time
	// age ranks the commits of one look: a larger one is further from the tip.
	age int
	// blob is empty if the commit removed the file.
	blob git.OID
	// data is the content of anything but a Chart.yaml. identity is that of a Chart.yaml, unless broken says why not.
	data     []byte
	identity plan.Identity
	broken   error
}

// histories returns each file's revisions, newest first, from one walk and one fetch.
func (r *Repository) histories(ctx context.Context, files []string) (map[string][]revision, error) {
	log, err := r.Git.Log(ctx, "", r.Tip.Commit, files...)
	if err != nil {
		return nil, err
	}
	var blobs []git.OID
	for _, entry := range log {
		for _, change := range entry.Changes {
			if change.New.IsFile() && !r.Memory.identities.Contains(change.New.ID) {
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
			rev := revision{commit: entry.Commit, time: entry.Time, age: age, blob: change.New.ID}
			if change.Path == config.Path {
				rev.data, err = r.smallFile(ctx, change.New)
			} else if rev.identity, err = r.identity(ctx, change.Path, change.New); fault.IsFixable(err) {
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
	if identity, known := r.Memory.identities.Get(object.ID); known && object.IsFile() {
		return identity, nil
	}
	data, err := r.smallFile(ctx, object)
	if err != nil {
		return plan.Identity{}, err
	}
	identity, err := plan.ReadIdentity(file, data)
	if err == nil {
		r.Memory.identities.Add(object.ID, identity)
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
		if more, err := r.findMoves(ctx, lineages); !more || err != nil {
			return histories[config.Path], lineages, err
		}
	}
}

func (l *lineage) collect(histories map[string][]revision) {
	l.revisions = nil
	for i, file := range l.files {
		history := histories[file]
		if i > 0 {
			// From just before the move, in which the file was removed from here.
			history = history[1+slices.IndexFunc(history, func(rev revision) bool { return rev.commit == l.moves[i-1] }):]
		}
		if end := slices.IndexFunc(history, func(rev revision) bool { return rev.blob == "" }); end >= 0 {
			history = history[:end]
		}
		l.revisions = append(l.revisions, history...)
	}
}

// findMoves extends each lineage whose first commit also removed a chart of the same name.
func (r *Repository) findMoves(ctx context.Context, lineages []lineage) (found bool, err error) {
	firsts := map[git.OID][]*lineage{}
	for i := range lineages {
		if l := &lineages[i]; len(l.revisions) > 0 {
			if commit := l.revisions[len(l.revisions)-1].commit; !slices.Contains(l.moves, commit) {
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
