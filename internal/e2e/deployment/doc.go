// Package deployment holds the tests of what ships the program: the chart, deploy/, the release and the action.
package deployment
