// Package soak tests and measures real processes of `chartwright serve` against
// the local GitHub: with kills, restarts of Postgres, a full disk, a proxy and rotated secrets.
package soak
