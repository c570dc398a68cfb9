// Package released holds today's program to what earlier releases offered and stored.
//
// Each directory in testdata is named for a released commit, was written by that commit's program, and never changes:
//
//   - offers/ lists facts, one on a line: flags, JSON fields, settings, routes, metrics and markers. Every line must
//     still be true. New facts and new wording pass.
//   - sqlite/ and postgres/ each hold a service that was stopped with releases under way, and the GitHub that it worked
//     with. Today's program must take them up and finish the releases.
//
// To record another release, build it in a checkout of its commit, and run with pg_dump on PATH:
//
//	CHARTWRIGHT_TEST_RECORD=/path/to/chartwright CHARTWRIGHT_TEST_RECORD_SOURCE=/path/to/checkout \
//		go test ./internal/e2e/released -run TestRecord
//
// The command lines in testdata/commands.txtar and the steps of the story are the recordings' inputs. Add to them, but
// change none.
package released
