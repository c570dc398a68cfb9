package oci

import (
	"net/http"
	"strings"
	"testing"

	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/chartwright/chartwright/internal/decide/config"
	"github.com/chartwright/chartwright/internal/world/destination"
)

func TestRefusalsNameWhatTheHostNeeds(t *testing.T) {
	const ecr = "oci://123456789012.dkr.ecr.eu-west-1.amazonaws.com/charts"
	for _, c := range []struct {
		url    config.RegistryURL
		status int
		want   string
	}{
		{ecr, http.StatusForbidden, "lasts 12 hours"},
		{ecr, http.StatusNotFound, "create the repository charts/web"},
		{"oci://ghcr.io/acme/charts", http.StatusUnauthorized, "classic"},
	} {
		s, err := New(c.url, Options{HTTP: &http.Client{}}).slot(destination.Version{Chart: "web", Version: "1.0.0"})
		if err == nil {
			err = s.explain(&errcode.ErrorResponse{StatusCode: c.status})
		}
		if !strings.Contains(err.Error(), c.want) {
			t.Errorf("%d from %s gives %q", c.status, c.url, err)
		}
	}
}
