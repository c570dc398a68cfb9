package usage

// Source is the templates of a chart or subchart.
type Source struct {
	// Prefix is where its values lie among those of the whole chart.
	Prefix Path
	// Dir is the name that Helm gives its directory.
	Dir string
	// Templates holds the text by the name that Helm gives each file.
	Templates map[string]string
	// Files holds its other files, which templates may pass to tpl.
	Files map[string][]byte
	// Conditions are the values that turn its dependencies on.
	Conditions []Path
	// Opaque are the values that go where no template shows: imported ones, and those of absent subcharts.
	Opaque []Path
}
