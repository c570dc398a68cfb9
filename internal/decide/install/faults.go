package install

import (
	"strings"

	"github.com/chartwright/chartwright/internal/decide/compat"
)

// Faults lends the rules for one object to the upgrade analysis, whose cluster has every API.
func Faults(kubernetes int) func(compat.Values) []compat.Fault {
	return func(body compat.Values) (faults []compat.Fault) {
		var doc document
		doc.add(body, kubernetes)
		for _, f := range Tidy(doc.findings) {
			if f.Rule != APIRemoved && f.Rule != UnknownKind {
				faults = append(faults, compat.Fault{Detail: f.Detail, ServerSide: strings.Contains(f.Detail, "Helm 4 refuses")})
			}
		}
		return faults
	}
}
