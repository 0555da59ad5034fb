package locks

import "io/fs"

// private is true because the cache and the temporary folder are both in the user's own profile.
func private(string, fs.FileInfo) bool { return true }
