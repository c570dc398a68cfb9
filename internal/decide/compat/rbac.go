package compat

import (
	"cmp"
	"slices"
	"strings"
)

func (c *comparison) checkRBAC(t trial, old, next resource) {
	if old.id.group != "" {
		return
	}
	switch old.id.kind {
	case "Role", "ClusterRole":
		if gained := gainedGrants(items(old.body["rules"]), items(next.body["rules"])); gained != "" {
			c.addFor(t, RBACWidened, next, "", "it now grants %s. Review that, and check that whoever upgrades may grant it.", gained)
		}
	case "RoleBinding", "ClusterRoleBinding":
		before, after := subjects(old), subjects(next)
		// A renamed account is no wider grant.
		if len(after) > len(before) {
			gained := slices.DeleteFunc(slices.Clone(after), func(s string) bool { return slices.Contains(before, s) })
			c.addFor(t, RBACWidened, next, "", "it newly binds %s. Review that grant.", codes(gained))
		}
	}
}

func subjects(binding resource) []string {
	var all []string
	for _, s := range items(binding.body["subjects"]) {
		all = append(all, textOf(dig(s, "kind"))+" "+textOf(dig(s, "name")))
	}
	return all
}

// grant is one verb on one thing. An empty name stands for every name.
type grant struct{ verb, group, resource, name, url string }

// gainedGrants says what some rules allow beyond the old ones, with the things that have the same verbs together. Secrets come first.
func gainedGrants(old, next []any) string {
	verbs := map[string][]string{}
	for _, rule := range next {
		for _, g := range grants(rule) {
			thing := strings.TrimSpace(cmp.Or(g.url, strings.TrimSuffix(g.resource+"."+g.group, ".")) + " " + g.name)
			if !slices.ContainsFunc(old, g.within) && !slices.Contains(verbs[thing], g.verb) {
				verbs[thing] = append(verbs[thing], g.verb)
			}
		}
	}
	things := keysOf(verbs)
	if i := slices.Index(things, "secrets"); i > 0 {
		things = slices.Insert(slices.Delete(things, i, i+1), 0, "secrets")
	}
	var order []string
	groups := map[string][]string{}
	for _, thing := range things {
		slices.Sort(verbs[thing])
		var each []string
		for _, verb := range verbs[thing] {
			each = append(each, code(verb))
		}
		allowed := strings.Join(each, ", ")
		if groups[allowed] = append(groups[allowed], thing); len(groups[allowed]) == 1 {
			order = append(order, allowed)
		}
	}
	const shown = 5
	for i, allowed := range order {
		order[i] = allowed + " on " + codes(groups[allowed])
	}
	if len(order) > shown {
		order = append(order[:shown], "and more")
	}
	return strings.Join(order, "; ")
}

func grants(rule any) []grant {
	names := texts(dig(rule, "resourceNames"))
	if len(names) == 0 {
		names = []string{""}
	}
	var all []grant
	for _, verb := range texts(dig(rule, "verbs")) {
		for _, url := range texts(dig(rule, "nonResourceURLs")) {
			all = append(all, grant{verb: verb, url: url})
		}
		for _, group := range texts(dig(rule, "apiGroups")) {
			for _, resource := range texts(dig(rule, "resources")) {
				for _, name := range names {
					all = append(all, grant{verb: verb, group: group, resource: resource, name: name})
				}
			}
		}
	}
	return all
}

func (g grant) within(rule any) bool {
	lists := func(field, item string) bool {
		return slices.ContainsFunc(texts(dig(rule, field)), func(allowed string) bool {
			prefix, open := strings.CutSuffix(allowed, "*")
			return allowed == item || open && strings.HasPrefix(item, prefix)
		})
	}
	if g.url != "" {
		return lists("verbs", g.verb) && lists("nonResourceURLs", g.url)
	}
	names := texts(dig(rule, "resourceNames"))
	return lists("verbs", g.verb) && lists("apiGroups", g.group) && lists("resources", g.resource) && (len(names) == 0 || slices.Contains(names, g.name))
}
