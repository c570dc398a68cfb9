package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/chartwright/chartwright/internal/decide/fault"
)

// fileDate is 2000-01-01. The epoch itself makes tar warn and zip fail.
const fileDate = 946684800

// pack depends on nothing but its arguments.
func pack(root string, files fileSet) ([]byte, error) {
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipper)
	for _, name := range files.names() {
		err := archive.WriteHeader(&tar.Header{
			Typeflag: tar.TypeReg,
			Name:     root + "/" + name,
			Mode:     0o644,
			Size:     int64(len(files[name])),
			ModTime:  time.Unix(fileDate, 0),
		})
		if err != nil {
			return nil, fault.Fixable("%q cannot be put into an archive (%v); rename it", name, err)
		}
		if _, err := archive.Write(files[name]); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(archive.Close(), zipper.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// unpack returns the files that Helm's loader finds in an archive.
func unpack(data []byte, b *budget) (fileSet, error) {
	if err := measure(data, b); err != nil {
		return nil, err
	}
	buffered, err := loader.LoadArchiveFiles(bytes.NewReader(data))
	if err != nil {
		return nil, notAnArchive(err)
	}
	files := fileSet{}
	for _, f := range buffered {
		if earlier, repeated := files[f.Name]; repeated {
			if err := checkRepeat(f.Name, earlier, f.Data, b); err != nil {
				return nil, err
			}
		}
		files[f.Name] = f.Data
	}
	return files, nil
}

// checkRepeat judges a name that an archive holds twice. `helm package` does
// that to subcharts that it has twice; anywhere else it could show us one file and Helm another.
func checkRepeat(name string, earlier, later []byte, b *budget) error {
	if !bytes.Equal(earlier, later) && (!strings.HasPrefix(name, subchartDir+"/") || path.Ext(name) == ".tgz") {
		return fault.Fixable("the archive holds two different files named %s; package the chart again", name)
	}
	if slices.Contains(parsedFiles(), path.Base(name)) {
		return b.yaml.Spend(name, earlier)
	}
	return nil
}

// measure charges an archive to the budget before anything is kept. Helm's
// loader counts neither entries nor the sum over nested archives.
func measure(data []byte, b *budget) error {
	if len(data) > maxChartSize {
		return fault.Fixable("the archive is larger than %d MiB, which Helm refuses", maxChartSize>>20)
	}
	if bytes.HasPrefix(data, []byte("version https://git-lfs.")) {
		return fault.Fixable("this is a Git LFS pointer and no chart archive; commit the archive itself")
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return notAnArchive(err)
	}
	const headerAllowance = 4 << 10
	stream := io.LimitReader(unzipped, maxChartSize+maxFiles*headerAllowance)
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return notAnArchive(err)
		}
		if err := b.spend(header.Name, header.Size); err != nil {
			return err
		}
	}
	// Only reading to the end checks gzip's checksum. Like Helm, pass over bytes after it.
	if _, err := io.Copy(io.Discard, stream); errors.Is(err, gzip.ErrChecksum) {
		return notAnArchive(err)
	}
	return nil
}

func notAnArchive(err error) error {
	return fault.Fixable("not a chart archive that Helm can load (%v); package the chart again", err)
}
