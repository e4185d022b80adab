package manifest

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

var (
	kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
	// setsResources matches a JSON patch's path, or a merge patch's text.
	setsResources = regexp.MustCompile(`(?is)containers(?:/\d+/resources|:.*resources:)`)
)

// use is what the kustomizations above a file do to its objects.
type use struct {
	namespace, prefix, suffix string
	// fragment marks a file that patches others.
	fragment bool
}

// kustomizations holds the kustomization of each folder that was looked at, or nil.
type kustomizations map[string]*yaml.Node

// usesOf follows the kustomizations in and above some files' folders down to the files that they use.
func usesOf(paths []string) (map[string][]use, error) {
	all := kustomizations{}
	for _, path := range paths {
		for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
			if err := all.load(dir); err != nil {
				return nil, err
			}
			if dir == filepath.Dir(dir) || exists(filepath.Join(dir, ".git")) {
				break
			}
		}
	}
	included := map[string]bool{}
	for dir, k := range all {
		for _, path := range parts(dir, k) {
			included[path] = true
		}
	}
	uses := map[string][]use{}
	for _, dir := range slices.Sorted(maps.Keys(all)) {
		if all[dir] != nil && !included[dir] {
			all.follow(dir, use{}, uses, nil)
		}
	}
	return uses, nil
}

func (all kustomizations) load(dir string) error {
	if _, seen := all[dir]; seen {
		return nil
	}
	all[dir] = nil
	for _, name := range kustomizationNames {
		path := filepath.Join(dir, name)
		if !exists(path) {
			continue
		}
		content, err := readFile(path)
		if err != nil {
			return err
		}
		f, err := parseFile(path, content)
		if err != nil {
			return ignoreTemplate(err)
		}
		all[dir] = f.body().tree
		for _, part := range parts(dir, all[dir]) {
			if err := all.load(part); err != nil {
				return err
			}
		}
		break
	}
	return nil
}

// parts lists the files and folders that a kustomization is made of.
func parts(dir string, k *yaml.Node) (paths []string) {
	for _, item := range slices.Concat(items(get(k, "resources")), items(get(k, "bases")), items(get(k, "components"))) {
		paths = append(paths, realPath(filepath.Join(dir, item.Value)))
	}
	return paths
}

func (all kustomizations) follow(dir string, outer use, uses map[string][]use, trail []string) {
	k := all[dir]
	own := use{
		namespace: cmp.Or(outer.namespace, textAt(k, "namespace")),
		prefix:    outer.prefix + textAt(k, "namePrefix"),
		suffix:    textAt(k, "nameSuffix") + outer.suffix,
	}
	for _, path := range parts(dir, k) {
		if all[path] == nil {
			uses[path] = append(uses[path], own)
		} else if !slices.Contains(trail, path) {
			all.follow(path, own, uses, append(trail, dir))
		}
	}
	own.fragment = true
	if own.namespace == "" { // An overlay that names no namespace keeps its base's.
		own.namespace = all.inherited(dir, nil)
	}
	for _, patch := range patches(k) {
		path := realPath(filepath.Join(dir, cmp.Or(textAt(patch, "path"), patch.Value)))
		uses[path] = append(uses[path], own)
	}
}

func (all kustomizations) inherited(dir string, trail []string) string {
	namespace := textAt(all[dir], "namespace")
	for _, path := range parts(dir, all[dir]) {
		if namespace == "" && !slices.Contains(trail, path) {
			namespace = all.inherited(path, append(trail, dir))
		}
	}
	return namespace
}

func patches(k *yaml.Node) []*yaml.Node {
	return slices.Concat(items(get(k, "patches")), items(get(k, "patchesStrategicMerge")), items(get(k, "patchesJson6902")))
}

// noteOverrides warns of patches that are not edited, and would undo the advice: inline ones, and JSON patches.
func (e *Editor) noteOverrides(d *document) {
	for _, patch := range slices.Concat(patches(d.tree), items(d.tree)) {
		inline := cmp.Or(textAt(patch, "patch"), patch.Value)
		if setsResources.MatchString(inline) || setsResources.MatchString(textAt(patch, "path")) {
			e.note(d.file, d.lineOf(patch), "this patch sets resources and is not edited: change it by hand")
		}
	}
}
