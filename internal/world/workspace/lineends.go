package workspace

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"slices"
)

// maxConverted is above what Helm allows a chart's file.
const maxConverted = 8 << 20

var lf, crlf = []byte("\n"), []byte("\r\n")

// isConverted asks git about a whole directory at once, and only when a file there has CRLF.
func (c *clone) isConverted(name string, onDisk []byte) (bool, error) {
	if !bytes.Contains(onDisk, crlf) {
		return false, nil
	}
	dir := path.Dir(name)
	if _, asked := c.converted[dir]; !asked {
		files, err := c.git.ConvertedLineEnds(c.ctx, dir)
		if err != nil {
			return false, err
		}
		c.converted[dir] = files
	}
	return slices.Contains(c.converted[dir], name), nil
}

func (c *clone) withCommittedLineEnds(name string, file fs.File) fs.File {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxConverted {
		return file
	}
	return &textFile{File: file, clone: c, name: name}
}

// textFile is read whole on first use. Its Stat gives the size on disk.
type textFile struct {
	fs.File
	clone *clone
	name  string
	data  *bytes.Reader
}

func (f *textFile) Read(p []byte) (int, error) {
	if f.data == nil {
		data, err := io.ReadAll(f.File)
		if err != nil {
			return 0, err
		}
		if converted, err := f.clone.isConverted(f.name, data); err != nil {
			return 0, err
		} else if converted {
			data = bytes.ReplaceAll(data, crlf, lf)
		}
		f.data = bytes.NewReader(data)
	}
	return f.data.Read(p)
}

// withDiskLineEnds returns a file's new content with the line ends that git gave the old.
func (c *clone) withDiskLineEnds(name string, data []byte) ([]byte, error) {
	old, _ := fs.ReadFile(c.disk, name) // a new file has none to keep
	if converted, err := c.isConverted(name, old); !converted {
		return data, err
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(data, crlf, lf), lf, crlf), nil
}
