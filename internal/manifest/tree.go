package manifest

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// expanded copies a tree with its aliases and merges written out, so that a change to one place changes no other.
func expanded(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return expanded(node.Alias)
	}
	own := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value, Line: node.Line}
	if node.Kind != yaml.MappingNode {
		for _, item := range node.Content {
			own.Content = append(own.Content, expanded(item))
		}
		return own
	}
	for pair := range slices.Chunk(node.Content, 2) {
		value := expanded(pair[1])
		if !isMerge(pair[0]) {
			own.Content = append(own.Content, expanded(pair[0]), value)
			continue
		}
		sources := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			sources = value.Content
		}
		for _, source := range sources {
			for i := 0; source.Kind == yaml.MappingNode && i < len(source.Content); i += 2 {
				if key := source.Content[i].Value; find(node, key) < 0 && find(own, key) < 0 {
					own.Content = append(own.Content, source.Content[i:i+2]...)
				}
			}
		}
	}
	return own
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }
func isNull(node *yaml.Node) bool { return node == nil || node.Tag == "!!null" }
func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

// equal compares expanded trees by meaning.
func equal(a, b *yaml.Node) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.Kind != b.Kind || len(a.Content) != len(b.Content):
		return false
	case a.Kind == yaml.ScalarNode:
		return isNull(a) == isNull(b) && (isNull(a) || a.Value == b.Value)
	case a.Kind == yaml.SequenceNode:
		return slices.EqualFunc(a.Content, b.Content, equal)
	}
	for i := 0; i < len(a.Content); i += 2 {
		other := b.Content[i+1]
		if key := a.Content[i].Value; key != b.Content[i].Value {
			other = get(b, key)
		}
		if !equal(a.Content[i+1], other) {
			return false
		}
	}
	return true
}

// find returns the position of a key in a mapping's content, or -1.
func find(mapping *yaml.Node, key string) int {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// get follows keys and list positions, and returns nil where they lead nowhere.
func get(node *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		if i := find(node, key); i >= 0 {
			node = node.Content[i+1]
		} else if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items(node)) {
			node = node.Content[i]
		} else {
			return nil
		}
	}
	return node
}

func textAt(node *yaml.Node, path ...string) string {
	if node = get(node, path...); isNull(node) {
		return ""
	}
	return node.Value
}

func items(node *yaml.Node) []*yaml.Node {
	if node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

// put sets a value, making the mappings on the way. It returns the node that is in the way, if one is.
func put(node, value *yaml.Node, path ...string) (obstacle *yaml.Node) {
	for _, key := range path {
		if isNull(node) {
			*node = yaml.Node{Kind: yaml.MappingNode, Line: node.Line}
		}
		next := get(node, key)
		if next == nil {
			if node.Kind != yaml.MappingNode {
				return node
			}
			next = scalar("!!null", "")
			node.Content = append(node.Content, scalar("!!str", key), next)
		}
		node = next
	}
	if node.Kind != yaml.ScalarNode {
		return node
	}
	node.Tag, node.Value = value.Tag, value.Value
	return nil
}

func drop(mapping *yaml.Node, key string) {
	if i := find(mapping, key); i >= 0 {
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	}
}

func scalar(tag, value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: value}
}

// search returns the first node of a tree that passes a test, or nil. It does not follow aliases.
func search(node *yaml.Node, test func(*yaml.Node) bool) *yaml.Node {
	if test(node) {
		return node
	}
	for _, child := range node.Content {
		if found := search(child, test); found != nil {
			return found
		}
	}
	return nil
}
