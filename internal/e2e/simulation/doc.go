// Package simulation plays random stories against the local GitHub, and judges
// what the App made of them by the promises of docs/architecture.md. It holds only tests.
// TestSeeds plays stories of faults, for P1 to P6, and TestNumberSeeds stories of numbers, for P11 and P12.
//
//	go test ./internal/e2e/simulation                                  # a few seeds of each
//	CHARTWRIGHT_TEST_SEEDS=1000 go test -v -timeout 2h -run Seeds ./internal/e2e/simulation
//	CHARTWRIGHT_TEST_SEEDS=417-417 go test -v -run TestSeeds ./internal/e2e/simulation
//	CHARTWRIGHT_TEST_MUTANTS=all go test -v -timeout 1h -run TestMutants ./internal/e2e/simulation
//
// # Stories
//
// A seed gives a setting and a script. The script is one or two plots, such as
// "a push follows the approval", with random acts and faults mixed in. The
// first plot goes round with the seed's number, so a short run is varied too.
// Each has a workflow that is quick, slow, flaky or in need of approval, and some have a merge queue.
// Deliveries are lost, repeated and reordered throughout. Then the faults stop,
// and resyncs come until nothing is written any more.
//
// A run prints how often each kind of event really happened. From 100 seeds on,
// it fails if some kind never did. A failing seed prints its story.
//
// # The App
//
// Most seeds run the App's looks from one loop, with a set of marks that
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
// by what the story's people had seen and said and by its workflow's state, and an announcement by what
// Pages served at that moment. At the end, a full look must write nothing,
// which shows that resyncs passed over no work.
//
// # Stories of numbers
//
// The files numbers_*_test.go hold the second family. Its settings have channels,
// lines, groups, libraries and followed pins, and a real registry or bucket where
// their programs are on PATH. Its people and bots bump by hand, revert, yank, hold
// and decline. Each break and each change is planted with a word of its own.
//
// That oracle knows what was planted, and which words each person had before them
// when they spoke. It opens every archive that reaches a destination, and compares it
// with the version that users there had. A break under too small a number needs a
// person who saw its word and chose so, and a refused thing needs a later yes.
//
// # Runs
//
// TestRunSeeds has `chartwright run` play stories of both families, before the same oracles. Each run starts with
// nothing, under a workflow's token or an App's key. Runs are cancelled, and whole runs come between a request of
// another and its reply. In some stories the App and the runs take turns. Their only destination is Pages.
//
// # Mutants
//
// TestMutants compiles one guard at a time out of the product, with an overlay, and
// reports the first seed that fails. That seed must name the guard's promise (P11 and P12
// count as one), and pass without the mutation.
// CHARTWRIGHT_TEST_MUTANTS is "all", or a promise such as "P4".
package simulation
