// Package pages has Linux map the heap's first pages in one call, on an idle core.
// The program's initialisers would otherwise fault them in one by one, which is a
// tenth of its start. On other systems it does nothing.
//
// It imports little, so that it is initialised before them.
package pages
