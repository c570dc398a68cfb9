package compat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat/usage"
)

var overrideKey = regexp.MustCompile(`^(name|fullname|fullName|namespace)Override$`)

// overrides returns a scenario for each way in which the old chart let users rename things or move them.
func (c *comparison) overrides() (scenarios []scenario) {
	eachNamed(nil, c.old.usage.Values, func(at usage.Path, _ *usage.Node) {
		isOwn := len(at) == 1 || len(at) == 2 && at[0] == "global"
		if isOwn && overrideKey.MatchString(at.Last()) && blank(c.old.effective(c.full, at)) && c.next.usage.Values.Reads(at) {
			scenarios = append(scenarios, scenario{name: code(at) + " set", values: with(c.full, at, "other"), invented: true, combined: true})
		}
	})
	return scenarios
}

var valueAtFault = regexp.MustCompile(`^at <\$?\.Values\.([\w.]+)>`)

// checkWays looks for what fails in only one way of upgrading.
func (c *comparison) checkWays(trials []trial) {
	if c.base == nil {
		return
	}
	// Helm takes the old chart's defaults in place of the new one's.
	reused := c.next.renderAs(overlay(c.old.OwnValues, c.base), Run{Way: ReusingValues})
	if !reused.ok() && c.next.render(overlay(c.old.OwnValues, c.base)).ok() {
		lacking := "the new defaults (" + reused.refusal.String() + ")"
		if value := valueAtFault.FindStringSubmatch(reused.refusal.Message); value != nil {
			lacking = "new defaults such as " + code(value[1])
		}
		c.add(ReuseValuesFails, "--reuse-values", "An upgrade with `--reuse-values` fails, since it leaves out %s. Use `--reset-then-reuse-values`, or pass your values file.", lacking)
	}
	nested := Run{Way: AsSubchart}
	if c.next.Parts[0].Schema != nil || c.next.mentions("IsRoot", "global", "/templates/") {
		if after := c.next.renderAs(c.base, nested); !after.ok() && c.old.renderAs(c.base, nested).ok() {
			c.add(SubchartFails, "as a subchart", "The chart no longer renders as a subchart, where Helm adds `global` and a parent adds `enabled` (%s). If you depend on it so, wait for a fix, or use `--skip-schema-validation` where the schema is at fault.", after.refusal)
		}
	}
	c.checkObjects(trials)
}

func (c *comparison) checkObjects(trials []trial) {
	isNewPair := changedPairs()
	for _, t := range trials {
		for _, old := range t.oldResources() {
			if next, stays := t.next.installed[old.id]; stays && !old.hook && old.id.kind != crdKind && isNewPair(old, next) {
				c.checkStrategy(t, old, next)
				c.checkValidity(t, old, next)
			}
		}
	}
}

// checkStrategy finds a strategy that excludes the rollingUpdate which the server has filled in. Server-side apply leaves that field, since Helm does not own it.
func (c *comparison) checkStrategy(t trial, old, next resource) {
	field := map[string]string{"Deployment": "strategy", "StatefulSet": "updateStrategy"}[old.id.kind]
	if field == "" || old.id.group != "" {
		return
	}
	was, is := old.stringAt("", "spec", field, "type"), next.stringAt("", "spec", field, "type")
	filledIn := was == "" || was == "RollingUpdate" && old.id.kind == "Deployment"
	if !filledIn || len(table(dig(old.body, "spec", field, "rollingUpdate"))) > 0 || is == "" || is == "RollingUpdate" {
		return
	}
	// Helm 3's patch drops the field from a Deployment by itself, and from a StatefulSet only if it is set to null.
	if _, cleared := find(next.body, "spec", field, "rollingUpdate"); old.id.kind == "StatefulSet" && !cleared {
		c.addFor(t, ObjectInvalid, next, "spec."+field, "its strategy becomes %s, which Kubernetes refuses beside the `rollingUpdate` that it has filled in. Before you upgrade, set the new type and remove `rollingUpdate` with `kubectl edit`.", code(is))
		return
	}
	c.addFor(t, ServerSideApply, next, "spec."+field, "its strategy becomes %s, which Helm 4's server-side apply refuses beside the `rollingUpdate` that the server has filled in. With Helm 4, upgrade once with `--server-side=false`.", code(is))
}

// checkValidity reports an object that was valid, and is not. Made-up values prove nothing here.
func (c *comparison) checkValidity(t trial, old, next resource) {
	if t.invented || len(t.guessed)+len(t.demanded) > 0 {
		return
	}
	after := c.faultsOf(next)
	if len(after) == 0 {
		return
	}
	before := c.faultsOf(old)
	for _, fault := range after {
		what, _, _ := strings.Cut(fault.Detail, ";")
		switch {
		case slices.ContainsFunc(before, func(f Fault) bool { return !f.ServerSide || fault.ServerSide }):
		case fault.ServerSide:
			c.addFor(t, ServerSideApply, next, "", "%s. With Helm 4, upgrade with `--server-side=false`.", shorten(what))
		default:
			c.addFor(t, ObjectInvalid, next, "", "%s, so Kubernetes refuses the upgrade. Wait for a fix, or set values that avoid it.", shorten(what))
		}
	}
}

// madeInvalid reports whether a trial's values gave the old chart an object that no cluster takes, where its plainest values did not.
func (c *comparison) madeInvalid(t trial, file string) bool {
	plain := c.old.render(c.base)
	return slices.ContainsFunc(t.old.resources, func(r resource) bool {
		was, existed := plain.installed[r.id]
		return r.file == file && r.id.kind != crdKind && slices.ContainsFunc(c.faultsOf(r), func(f Fault) bool {
			return !f.ServerSide && (!existed || !slices.Contains(c.faultsOf(was), f)) && strings.HasPrefix(f.Detail, "spec.")
		})
	})
}

// checkDependencies reports a subchart that keeps data, and takes a major step. Its data may need more than any render shows.
func (c *comparison) checkDependencies() {
	major := func(version string) string {
		first, _, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
		return first
	}
	for _, next := range c.next.Parts[1:] {
		i := slices.IndexFunc(c.old.Parts, func(old Part) bool { return slices.Equal(old.Prefix, next.Prefix) })
		if i < 0 || major(c.old.Parts[i].Version) == major(next.Version) || !c.old.Parts[i].keepsData() {
			continue
		}
		old, app := c.old.Parts[i], ""
		if major(old.AppVersion) != major(next.AppVersion) && old.AppVersion != "" && next.AppVersion != "" {
			app = ", and its app from " + shorten(old.AppVersion) + " to " + shorten(next.AppVersion)
		}
		c.add(SubchartMajor, next.Prefix.String(), "This subchart keeps data, and goes from %s to %s%s. If you use it, back the data up, and follow its own upgrade notes.", shorten(old.Version), shorten(next.Version), app)
	}
}

var keepsData = regexp.MustCompile(`\b(volumeClaimTemplates:|kind: "?(StatefulSet|PersistentVolumeClaim)\b)`)

func (p Part) keepsData() bool {
	return slices.ContainsFunc(keysOf(p.Templates), func(name string) bool { return keepsData.MatchString(p.Templates[name]) })
}
