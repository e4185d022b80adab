package manifest

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// plainWord matches text that needs no quotes anywhere.
var plainWord = regexp.MustCompile(`^\w[\w./-]*$`)

// style is how a document is written, which new text follows.
type style struct {
	newline string
	// step is one level of indentation.
	step string
	json bool
}

func styleOf(s source, root *yaml.Node) style {
	found := style{newline: "\n", step: "  "}
	if strings.HasSuffix(s.text[:s.lines[min(1, len(s.lines)-1)]], "\r\n") {
		found.newline = "\r\n"
	}
	found.json = isFlow(root) && len(root.Content) > 0 && json.Valid([]byte(s.text[s.value(root):s.end(root)]))
	search(root, func(node *yaml.Node) bool {
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			key, value := node.Content[i], node.Content[i+1]
			if value.Kind != yaml.MappingNode || len(value.Content) == 0 {
				continue
			}
			if inner, alone := s.indent(value.Content[0]); alone && len(inner) >= key.Column {
				found.step = inner[key.Column-1:]
				return true
			}
		}
		return false
	})
	return found
}

func (s style) scalar(node *yaml.Node) string {
	switch {
	case isNull(node):
		return "null"
	case node.Tag != "!!str" && node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0:
		return node.Value
	case node.Style&yaml.SingleQuotedStyle != 0 && !strings.Contains(node.Value, "\n"):
		return "'" + strings.ReplaceAll(node.Value, "'", "''") + "'"
	case !s.json && node.Style == 0 && plainWord.MatchString(node.Value) && scalar("", node.Value).ShortTag() == "!!str":
		return node.Value
	}
	quoted, _ := json.Marshal(node.Value) // Text always encodes.
	return string(quoted)
}

// flow writes a value in brackets: on one line, or if margin is a line break and an indent, on several.
func (s style) flow(node *yaml.Node, margin string) string {
	if node.Kind == yaml.ScalarNode {
		return s.scalar(node)
	}
	inner, separator := "", ", "
	if margin != "" && len(node.Content) > 0 {
		inner = margin + s.step
		separator = "," + inner
	} else {
		margin = ""
	}
	var parts []string
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			parts = append(parts, s.flow(item, inner))
		}
		return "[" + inner + strings.Join(parts, separator) + margin + "]"
	}
	for pair := range slices.Chunk(node.Content, 2) {
		parts = append(parts, s.scalar(pair[0])+": "+s.flow(pair[1], inner))
	}
	return "{" + inner + strings.Join(parts, separator) + margin + "}"
}

// block writes keys and values, each after a line break.
func (s style) block(pairs []*yaml.Node, indent string) string {
	var text strings.Builder
	for pair := range slices.Chunk(pairs, 2) {
		text.WriteString(s.newline + indent + s.scalar(pair[0]) + ":")
		if fitsBlock(pair[1]) {
			text.WriteString(s.block(pair[1].Content, indent+s.step))
		} else {
			text.WriteString(" " + s.flow(pair[1], ""))
		}
	}
	return text.String()
}

func fitsBlock(node *yaml.Node) bool { return node.Kind == yaml.MappingNode && len(node.Content) > 0 }
