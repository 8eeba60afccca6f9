// Package pages opens every kind of HTML report in Chromium, at the widths of a phone, a narrow window and a desktop,
// and measures whether it can be read. Pass -shots DIR to keep a picture of each.
package pages
