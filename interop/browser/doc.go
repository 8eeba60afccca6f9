// Package browser tests the web console in headless Chromium, against the real binary. It needs chromium on PATH.
// With -args -shots DIR the tests save a picture of each page.
package browser
