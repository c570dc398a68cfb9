// Package decide is the folder of the rules. Each of its packages takes values and returns
// values: none reads, writes, waits or asks for the time. The tests here are those of several together.
package decide
