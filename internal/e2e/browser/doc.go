// Package browser holds the tests that open the setup and the status pages in Chromium.
package browser
