// Package simulation plays random stories against the local GitHub, and judges
// what the App made of them by promises P1 to P6 of docs/architecture.md. It holds only tests.
//
//	go test ./internal/e2e/simulation                                  # ten seeds
//	CHARTWRIGHT_TEST_SEEDS=1000 go test -v -timeout 1h -run TestSeeds ./internal/e2e/simulation
//	CHARTWRIGHT_TEST_SEEDS=417-417 go test -v -run TestSeeds ./internal/e2e/simulation
//	CHARTWRIGHT_TEST_MUTANTS=all go test -v -timeout 1h -run TestMutants ./internal/e2e/simulation
//
// # Stories
//
// A seed gives a setting and a script. The script is one or two plots, such as
// "a push follows the approval", with random acts and faults mixed in. The
// first plot goes round with the seed's number, so a short run is varied too.
// Deliveries are lost, repeated and reordered throughout. Then the faults stop,
// and resyncs come until nothing is written any more.
//
// A run prints how often each kind of event really happened. From 100 seeds on,
// it fails if some kind never did. A failing seed prints its story.
//
// # The App
//
// Most seeds call worker.Looker from one loop, with a set of marks that
// webhooks.Handler feeds. Nothing waits, and a seed repeats event for event.
// Every twentieth seed, from 10 on, runs the whole of server.Start instead, with
// its queue and two workers. Its script repeats, but the order of its looks may not.
//
// The App dies by having its context cancelled while GitHub holds back a reply,
// and then loses its memory and perhaps its data directory. Package soak kills a real process.
// Seeds share one Inspector and so its caches, lint is off, and the only destination is Pages.
//
// # The oracle
//
// It uses none of the product's code. It reads every move of main and gh-pages,
// and opens indexes and archives with Helm. A merge is judged when it happens,
// by what the story's people had seen and said, and an announcement by what
// Pages served at that moment. At the end, a full look must write nothing,
// which shows that resyncs passed over no work.
//
// # Mutants
//
// TestMutants compiles one guard at a time out of the product, with an overlay, and
// reports the first seed that fails. That seed must name the guard's promise, and
// pass without the mutation. CHARTWRIGHT_TEST_MUTANTS is "all", or a promise such as "P4".
package simulation
