package awkward

import (
	"testing"

	"github.com/chartwright/chartwright/internal/e2e/scenario/world"
	"github.com/chartwright/chartwright/internal/world/github"
)

func TestAppOfAnEnterpriseServesOnlyNamedOwners(t *testing.T) {
	w := world.New(t, world.Setting{NoService: true})
	w.Sim.GiveAppToEnterprise()
	open := func(owners ...string) (served bool, err error) {
		app, err := github.NewApp(github.Options{URL: w.Sim.URL(), AppID: w.Sim.App().ID, PrivateKey: w.Sim.App().PrivateKey, Owners: owners, Now: w.Sim.Now})
		w.Must(err)
		defer app.Close()
		_, err = app.Open(w.Context(), "acme/controller")
		return app.MayServe("acme"), err
	}
	if served, err := open(); served || err == nil {
		t.Fatal("with no owners named, every installation is served")
	} else {
		w.WantIn(err.Error(), "enterprise", "--owners")
	}
	_, err := open("acme")
	w.Must(err)
}
