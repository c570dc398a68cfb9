package compat

import (
	"slices"
	"strings"
)

// aDay is the longest that a finished Job may stay, in seconds, and still count as gone by the next upgrade.
const aDay = 24 * 60 * 60.0

func (r resource) annotation(key string) []string {
	return strings.Split(strings.ToLower(strings.ReplaceAll(textOf(dig(r.body, "metadata", "annotations", key)), " ", "")), ",")
}

func (r resource) runsAt(events ...string) bool {
	return slices.ContainsFunc(r.annotation("helm.sh/hook"), func(event string) bool { return slices.Contains(events, event) })
}

func (r resource) isTest() bool {
	return r.hook && !slices.ContainsFunc(r.annotation("helm.sh/hook"), func(event string) bool { return !strings.HasPrefix(event, "test") })
}

// isGoneByUpgrade reports whether an object is no longer there when Helm comes to update it: it has expired, or a hook has deleted it.
func (t trial) isGoneByUpgrade(r resource) bool {
	if ttl, expires := dig(r.body, "spec", "ttlSecondsAfterFinished").(float64); expires && r.id.kind == "Job" && ttl <= aDay {
		return true
	}
	return slices.ContainsFunc(t.next.resources, func(hook resource) bool { return hook.runsAt("pre-upgrade") && hook.deletes(r) }) ||
		slices.ContainsFunc(t.old.resources, func(hook resource) bool {
			return hook.runsAt("post-install") && hook.runsAt("post-upgrade") && hook.deletes(r)
		})
}

// deletes reports whether a hook's command deletes an object, by its name or by its labels.
func (r resource) deletes(other resource) bool {
	for _, container := range items(dig(r.body, "spec", "template", "spec", "containers")) {
		script := strings.ToLower(strings.Join(append(texts(dig(container, "command")), texts(dig(container, "args"))...), " "))
		words := strings.FieldsFunc(script, func(c rune) bool { return strings.ContainsRune(" \t\n/;,'\"", c) })
		short := map[string]string{"StatefulSet": "sts", "DaemonSet": "ds", "Deployment": "deploy", "Service": "svc"}[other.id.kind]
		isKind := func(word string) bool {
			return word == short || strings.HasPrefix(word, strings.ToLower(other.id.kind))
		}
		isIt := func(word string) bool {
			key, value, isLabel := strings.Cut(strings.TrimPrefix(word, "--selector="), "=")
			return word == other.id.name || isLabel && slices.ContainsFunc(keysOf(table(dig(other.body, "metadata", "labels"))), func(label string) bool {
				return strings.HasSuffix(label, key) && dig(other.body, "metadata", "labels", label) == value
			})
		}
		if slices.Contains(words, "delete") && slices.ContainsFunc(words, isKind) && slices.ContainsFunc(words, isIt) {
			return true
		}
	}
	return false
}

// checkAdopted reports a hook that stays in the cluster, and that the new chart makes an ordinary resource.
func (c *comparison) checkAdopted(t trial, hook resource) {
	next, adopted := t.next.installed[hook.id]
	stays := hook.runsAt("pre-install", "post-install", "pre-upgrade", "post-upgrade") && !slices.Contains(hook.annotation("helm.sh/hook-delete-policy"), "hook-succeeded")
	if adopted && stays && !t.foreign && !t.isGoneByUpgrade(hook) && dig(hook.body, "metadata", "annotations", "meta.helm.sh/release-name") == nil {
		c.addFor(t, HookAdopted, next, "", "it was a hook, which stays in the cluster, and Helm refuses to adopt what the release does not own. Upgrade with `--take-ownership`, or delete it first.")
	}
}

// checkMounts names a volume that a container finds at another path, to which settings outside the chart may refer.
func (c *comparison) checkMounts(t trial, old, next resource) {
	paths := func(r resource) map[string][]string {
		found := map[string][]string{}
		for _, container := range items(dig(r.body, "spec", "template", "spec", "containers")) {
			for _, mount := range items(dig(container, "volumeMounts")) {
				key := nameOf(container) + "\n" + nameOf(mount)
				found[key] = append(found[key], textOf(dig(mount, "mountPath")))
			}
		}
		return found
	}
	before, after := paths(old), paths(next)
	for _, key := range keysOf(before) {
		if _, volume, _ := strings.Cut(key, "\n"); len(before[key]) == 1 && len(after[key]) == 1 && before[key][0] != after[key][0] {
			c.addFor(t, MountMoved, next, "volume "+volume, "it is mounted at %s, and no longer at %s. Update whatever of yours names that path.", code(after[key][0]), code(before[key][0]))
		}
	}
}
