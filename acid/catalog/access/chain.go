package access

import (
	"maps"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/storage"
	"acidgate/storage/hdfs"
	"acidgate/storage/s3"
)

// Level is the settings of one table, database or catalog, or of the server.
type Level struct {
	ID catalog.ID
	// Settings have keys in lower case. The value of one in Secrets is Mask.
	Settings map[string]string
	Secrets  catalog.Secrets
}

// Chain is the levels from which an object takes its settings, its own first.
type Chain []Level

// NewLevel picks the settings out of an object's properties.
func NewLevel(id catalog.ID, properties catalog.Properties, secrets catalog.Secrets) Level {
	l := Level{ID: id, Settings: maps.Clone(properties), Secrets: maps.Clone(secrets)}
	other := func(key, _ string) bool { return !IsSetting(key) }
	maps.DeleteFunc(l.Settings, other)
	maps.DeleteFunc(l.Secrets, other)
	return l
}

// OfCatalog returns a catalog's chain.
func OfCatalog(c *catalog.Catalog) Chain { return Chain{NewLevel(c.ID, c.Properties, c.Secrets)} }

// OfDatabase returns the chain of a database whose catalog is in the set.
func OfDatabase(set catalog.Reader, db *catalog.Database) Chain {
	return append(Chain{NewLevel(db.ID, db.Properties, db.Secrets)}, OfCatalog(set.CatalogByID(db.Catalog))...)
}

// Of returns the chain of a table whose database is in the set.
func Of(set catalog.Reader, t *catalog.Table) Chain {
	return append(Chain{NewLevel(t.ID, t.Properties, t.Secrets)}, OfDatabase(set, set.DatabaseByID(t.Database))...)
}

// Same reports whether two levels are one object's, with equal settings.
func (l Level) Same(other Level) bool {
	return l.ID == other.ID && maps.Equal(l.Settings, other.Settings) && maps.Equal(l.Secrets, other.Secrets)
}

// forBucket puts before each level its keys for that one bucket, as a level of
// their own, and leaves out the keys for other buckets.
func (c Chain) forBucket(bucket string) Chain {
	var levels Chain
	for _, level := range c {
		for _, wanted := range []string{strings.ToLower(bucket), ""} {
			part := Level{Settings: map[string]string{}, Secrets: catalog.Secrets{}}
			for key, value := range level.Settings {
				if plain, of := splitBucket(key); of == wanted {
					part.take(plain, value, level.Secrets[key])
				}
			}
			levels = append(levels, part)
		}
	}
	return levels
}

func (l Level) take(key, value, sealed string) {
	if l.Settings[key] = value; sealed != "" {
		l.Secrets[key] = sealed
	}
}

// Resolve returns the first level's settings for a bucket or host. Which of the
// prefixes fs.s3a, fs.obs and fs.oss wins within a level is left to the store.
func (c Chain) Resolve(bucket string) Level {
	resolved := Level{Settings: map[string]string{}, Secrets: catalog.Secrets{}}
	// What a level sets under any prefix is closed to the levels above it.
	closedGroups, closedOptions := map[s3.Group]bool{}, map[string]bool{}
	for _, level := range c.forBucket(bucket) {
		for key, value := range level.Settings {
			if !closedGroups[s3.GroupOf(key)] && !closedOptions[optionOf(key)] {
				resolved.take(key, value, level.Secrets[key])
			}
		}
		for key := range level.Settings {
			closedOptions[optionOf(key)] = true
			if s3.NamesEndpoint(key) {
				closedGroups[s3.Address] = true
			}
			if s3.NamesEndpoint(key) || s3.GroupOf(key) == s3.Credentials {
				closedGroups[s3.Credentials] = true
			}
		}
	}
	return resolved
}

// optionOf takes the prefix off a setting of an S3-compatible store.
func optionOf(key string) string {
	if parts := strings.SplitN(key, ".", 3); len(parts) == 3 && s3.Owns(key) {
		return parts[2]
	}
	return key
}

// Volume names the bucket or file system of a location that is not on local
// disk. Two spellings of one are equal as far as that can be told without asking.
func (c Chain) Volume(at storage.Location) string {
	switch settings := c.Resolve(at.Host).Settings; {
	case at.Scheme == hdfs.Scheme:
		if nameNodes, err := hdfs.NameNodes(at, settings); err == nil {
			return clusterVolume(nameNodes)
		}
	case slices.Contains(s3.Schemes, at.Scheme):
		if endpoint, err := s3.Endpoint(at, settings); err == nil {
			return bucketVolume(endpoint, at.Host)
		}
	}
	// If something is wrong, opening the store says what.
	return at.Scheme + "://" + at.Host
}

func clusterVolume(nameNodes []string) string {
	for i, node := range nameNodes {
		nameNodes[i] = address(node)
	}
	slices.Sort(nameNodes)
	return hdfs.Scheme + "://" + strings.Join(nameNodes, ",")
}

func bucketVolume(endpoint, bucket string) string {
	_, host, _ := strings.Cut(endpoint, "://")
	// A bucket's name is unique among all of Amazon's regions.
	if strings.HasSuffix(host, ".amazonaws.com") {
		host = "s3.amazonaws.com"
	}
	return address(host) + "/" + bucket
}

// address spells a host, with or without a port, in one way.
func address(text string) string {
	text = strings.ToLower(text)
	if port, ok := strings.CutPrefix(text, "localhost"); ok && (port == "" || port[0] == ':') {
		return "127.0.0.1" + port
	}
	return text
}
