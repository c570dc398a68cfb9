package compat

import "slices"

func (c *comparison) checkLibrary() {
	if !c.old.Library || !c.next.Library {
		return
	}
	if c.next.usage.Broken {
		c.add(ValuesRejected, "templates", "A template of the library does not parse, so no chart that depends on it renders. Keep to the old version.")
		return
	}
	for _, name := range c.old.usage.Defined {
		if !slices.Contains(c.next.usage.Defined, name) {
			c.add(NamedTemplateRemoved, name, "The library no longer defines this template. Stop including it before you update the dependency.")
		}
	}
	for _, name := range c.next.usage.Defined {
		if !slices.Contains(c.old.usage.Defined, name) {
			c.add(NamedTemplateAdded, name, "The library defines this new template. Include it if you need it.")
		}
	}
	c.skip("A library chart renders nothing by itself, so what its templates read and produce was not compared.")
}
