package state

import "slices"

// Versions is the versions that are being read, or may yet be.
type Versions struct {
	// From and all later ones are in the set.
	From Version
	// Pinned are in it too. They ascend.
	Pinned []Version
}

// Oldest returns the first of them.
func (s Versions) Oldest() Version {
	if len(s.Pinned) > 0 {
		return min(s.From, s.Pinned[0])
	}
	return s.From
}

// AndFrom adds all the versions from v on.
func (s Versions) AndFrom(v Version) Versions { return Versions{min(s.From, v), s.Pinned} }

// Hold reports whether one of them has a file that was added at one version, and removed at another.
func (s Versions) Hold(added, removed Version) bool {
	i, _ := slices.BinarySearch(s.Pinned, added)
	return removed > s.From || i < len(s.Pinned) && s.Pinned[i] < removed
}

// Need reports whether an obsolete file must stay. The base that a dropped partition
// gets is in no version, but hides all the older files from readers of the directory.
func (s Versions) Need(f File) bool {
	if f.Added == f.Removed {
		return f.Removed > s.Oldest()
	}
	return s.Hold(f.Added, f.Removed)
}
