package manifest

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
)

// Plan works out the changes to the files at some paths, and to those that a Helm map names, if one is given.
// It writes nothing.
func (e *Editor) Plan(paths []string, helmMap string) ([]Change, error) {
	names, err := walk(paths)
	if err != nil {
		return nil, err
	}
	mappings := map[string][]mapping{}
	if helmMap != "" {
		all, err := readHelmMap(helmMap)
		if err != nil {
			return nil, err
		}
		for _, m := range all {
			names, mappings[realPath(m.values)] = append(names, m.values), append(mappings[realPath(m.values)], m)
		}
	}
	resolved := make([]string, len(names))
	for i, name := range names {
		resolved[i] = realPath(name)
	}
	uses, err := usesOf(resolved)
	if err != nil {
		return nil, err
	}
	var changes []Change
	var failures []error
	seen := map[string]bool{}
	for i, path := range resolved {
		if seen[path] {
			continue
		}
		seen[path] = true
		change, err := e.planFile(names[i], uses[path], mappings[path], slices.Contains(paths, names[i]))
		if failures = append(failures, err); !bytes.Equal(change.Before, change.After) {
			changes = append(changes, change)
		}
	}
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	e.noteHalves()
	return changes, nil
}

func readHelmMap(name string) ([]mapping, error) {
	content, err := readFile(name)
	if err != nil {
		return nil, err
	}
	return parseHelmMap(name, content)
}

// planFile passes over what need not be a manifest, unless the user named it.
func (e *Editor) planFile(name string, uses []use, mappings []mapping, named bool) (Change, error) {
	named = named || len(mappings) > 0
	before, err := readFile(name)
	var f *file
	if err == nil {
		f, err = parseFile(name, before)
	}
	switch otherJSON := filepath.Ext(name) == ".json" && !bytes.Contains(before, []byte(`"apiVersion"`)); {
	case errors.Is(err, errTemplate):
		e.note(name, 0, "passed over: %v", errTemplate)
		return Change{}, nil
	case err != nil && otherJSON && !named: // Repositories hold data, and JSON with comments.
		e.note("", 0, "passed over %v", err)
		return Change{}, nil
	case err != nil:
		return Change{}, err
	}
	if len(mappings) > 0 {
		err = e.values(f.body(), mappings)
	} else {
		err = e.edit(f, uses)
	}
	if err != nil {
		return Change{}, err
	}
	e.noteOverrides(f.body())
	if body := f.body().tree; len(mappings) == 0 && get(body, "kind") == nil && items(body) == nil && !slices.Contains(kustomizationNames, filepath.Base(name)) {
		e.note(name, 0, "passed over: it is not a Kubernetes manifest")
	}
	after, err := f.content()
	return Change{name, before, after}, err
}

func ignoreTemplate(err error) error {
	if errors.Is(err, errTemplate) {
		return nil
	}
	return err
}
