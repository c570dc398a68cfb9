// Package live drives a whole release through GitHub's public API, and probes what GitHub's documents leave open. It holds only tests.
//
// TestOnGitHub needs an organisation that has no repositories, an App with the setup's permissions that is installed on
// all of its repositories, and an owner's classic token with the scopes repo, workflow and delete_repo:
//
//	export CHARTWRIGHT_LIVE_ORG=scratch CHARTWRIGHT_LIVE_APP_ID=123
//	export CHARTWRIGHT_LIVE_KEY_FILE=app.pem CHARTWRIGHT_LIVE_TOKEN_FILE=token
//	go test -v -count=1 -timeout 1h -run TestOnGitHub ./internal/e2e/live
//
// CHARTWRIGHT_LIVE_URL names an Enterprise Server. The test creates one public repository, touches no other, and deletes it.
// It fails if a release does. The probes only print what they find, since Chartwright is meant to work either way.
//
// TestOnTheLocalGitHub runs the same code, and is the only run that it has had.
package live
