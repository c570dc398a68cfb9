package compat

import "github.com/chartwright/chartwright/internal/decide/bump"

// Rule is the stable name of a kind of finding.
type Rule string

// The rules. Rules describes them.
const (
	ValueRemoved         Rule = "value-removed"
	ValueReshaped        Rule = "value-reshaped"
	PrecedenceChanged    Rule = "precedence-changed"
	ValueRequired        Rule = "value-required"
	ValuesRejected       Rule = "values-rejected"
	SchemaNarrowed       Rule = "schema-narrowed"
	SelectorChanged      Rule = "selector-changed"
	ImmutableChanged     Rule = "immutable-field-changed"
	ObjectInvalid        Rule = "object-invalid"
	StateRemoved         Rule = "stateful-resource-removed"
	AddressRemoved       Rule = "address-removed"
	HookAdopted          Rule = "hook-adopted"
	SubchartMajor        Rule = "subchart-major"
	CRDRemoved           Rule = "crd-removed"
	CRDMoved             Rule = "crd-moved"
	CRDNeededFirst       Rule = "crd-needed-first"
	CRDVersionRemoved    Rule = "crd-version-removed"
	CRDFieldRemoved      Rule = "crd-field-removed"
	CRDFieldRetyped      Rule = "crd-field-retyped"
	CRDFieldNarrowed     Rule = "crd-field-narrowed"
	CRDFieldRequired     Rule = "crd-field-required"
	KubeVersionNarrowed  Rule = "kube-version-narrowed"
	ChartTypeChanged     Rule = "chart-type-changed"
	NamedTemplateRemoved Rule = "named-template-removed"
	ValueAdded           Rule = "value-added"
	ValueDeprecated      Rule = "value-deprecated"
	ValueRelocated       Rule = "value-relocated"
	ValueTemplated       Rule = "value-templated"
	ReuseValuesFails     Rule = "reuse-values-fails"
	SubchartFails        Rule = "subchart-fails"
	ServerSideApply      Rule = "server-side-apply"
	ResourceAdded        Rule = "resource-added"
	ResourceRemoved      Rule = "resource-removed"
	MountMoved           Rule = "mount-moved"
	ClaimGrown           Rule = "claim-grown"
	RBACWidened          Rule = "rbac-widened"
	CRDExtended          Rule = "crd-extended"
	CRDFilesChanged      Rule = "crd-files-changed"
	NamedTemplateAdded   Rule = "named-template-added"
	DefaultChanged       Rule = "default-changed"
	CRDReworded          Rule = "crd-reworded"
	ContentChanged       Rule = "content-changed"
)

// RuleInfo describes a rule.
type RuleInfo struct {
	Name    Rule
	Level   bump.Level
	Summary string
}

// Rules lists every rule, the worst first.
func Rules() []RuleInfo {
	return []RuleInfo{
		{ValueRemoved, bump.Breaking, "A value that the old templates used is removed or renamed."},
		{ValueReshaped, bump.Breaking, "A value takes another shape, and the old one no longer works."},
		{PrecedenceChanged, bump.Breaking, "Of two values that set one field, the other now wins."},
		{ValueRequired, bump.Breaking, "A value must now be set."},
		{ValuesRejected, bump.Breaking, "Values that the old chart rendered now fail."},
		{SchemaNarrowed, bump.Breaking, "The values schema refuses something that it allowed."},
		{SelectorChanged, bump.Breaking, "The selector of a Deployment, StatefulSet, DaemonSet or ReplicaSet changes."},
		{ImmutableChanged, bump.Breaking, "Another field changes that Kubernetes refuses to update."},
		{ObjectInvalid, bump.Breaking, "An object that was valid no longer is, as when a selector no longer matches its pods."},
		{StateRemoved, bump.Breaking, "A resource that holds state is removed or renamed."},
		{AddressRemoved, bump.Breaking, "A resource that others reach or refer to by name is removed or renamed."},
		{HookAdopted, bump.Breaking, "A hook that stays in the cluster becomes an ordinary resource, which Helm refuses to adopt."},
		{SubchartMajor, bump.Breaking, "A subchart that keeps data takes a major step."},
		{CRDRemoved, bump.Breaking, "A CRD is removed or renamed."},
		{CRDMoved, bump.Breaking, "A CRD moves between the templates and crds/, so that Helm deletes it or refuses to adopt it."},
		{CRDNeededFirst, bump.Breaking, "An object is now of a kind whose CRD is in crds/, so the upgrade fails until that is applied."},
		{CRDVersionRemoved, bump.Breaking, "A version of a CRD is no longer served."},
		{CRDFieldRemoved, bump.Breaking, "A field of a CRD is removed or renamed."},
		{CRDFieldRetyped, bump.Breaking, "A field of a CRD no longer takes its old type."},
		{CRDFieldNarrowed, bump.Breaking, "A field of a CRD allows less than it did."},
		{CRDFieldRequired, bump.Breaking, "A field of an existing object in a CRD is newly required and has no default."},
		{KubeVersionNarrowed, bump.Breaking, "The chart refuses a Kubernetes version that it allowed."},
		{ChartTypeChanged, bump.Breaking, "An application chart becomes a library, or the reverse."},
		{NamedTemplateRemoved, bump.Breaking, "A library chart loses a named template."},
		{ValueAdded, bump.Minor, "There is a new value."},
		{ValueDeprecated, bump.Minor, "A value has a new key, and the old one still works."},
		{ValueRelocated, bump.Minor, "A value goes to none of the fields that it went to."},
		{ValueTemplated, bump.Minor, "A value is newly expanded as a template."},
		{ReuseValuesFails, bump.Minor, "The upgrade fails with --reuse-values."},
		{SubchartFails, bump.Minor, "The chart no longer renders as a subchart."},
		{ServerSideApply, bump.Minor, "Helm 4's server-side apply refuses the upgrade."},
		{ResourceAdded, bump.Minor, "There is a new resource."},
		{ResourceRemoved, bump.Minor, "A resource with neither state nor an address is removed or renamed."},
		{MountMoved, bump.Minor, "A volume is mounted at another path."},
		{ClaimGrown, bump.Minor, "A PersistentVolumeClaim asks for more storage."},
		{RBACWidened, bump.Minor, "A role grants more, or a binding grants it to more subjects."},
		{CRDExtended, bump.Minor, "There is a new CRD, served version or field."},
		{CRDFilesChanged, bump.Minor, "A definition in crds/ is new or changed, and helm upgrade does not apply it."},
		{NamedTemplateAdded, bump.Minor, "A library chart gains a named template."},
		{DefaultChanged, bump.Patch, "A default changes what is rendered. Pins are left out."},
		{CRDReworded, bump.Patch, "A definition in crds/ changes only in its descriptions or metadata."},
		{ContentChanged, bump.Patch, "The chart changed, and no other rule has a finding."},
	}
}

func (r Rule) level() bump.Level {
	for _, info := range Rules() {
		if info.Name == r {
			return info.Level
		}
	}
	return bump.None
}
