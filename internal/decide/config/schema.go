package config

import (
	"encoding"
	"encoding/json"
	"reflect"

	"github.com/chartwright/chartwright/internal/decide/bump"
)

type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        string             `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Minimum     int                `json:"minimum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Additional  json.RawMessage    `json:"additionalProperties,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
}

// Schema returns the configuration's JSON Schema, for editors. It is built
// from the same tags that Parse reads, so the two cannot drift apart.
func Schema() ([]byte, error) {
	root, err := schemaOf(reflect.TypeFor[File]())
	if err != nil {
		return nil, err
	}
	root.Dialect = "http://json-schema.org/draft-07/schema#"
	root.Description = "Chartwright's " + Path
	out, err := json.MarshalIndent(root, "", "  ")
	return append(out, '\n'), err
}

func schemaOf(t reflect.Type) (*schema, error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch value := reflect.New(t).Interface().(type) {
	case *bump.Level:
		return &schema{Enum: bump.LevelNames()}, nil
	case *Count, *int64:
		return &schema{Type: "integer", Minimum: 1}, nil
	case *bool:
		return &schema{Type: "boolean"}, nil
	case interface{ choices() []string }:
		return &schema{Enum: value.choices()}, nil
	case *Freeze:
		return &schema{AnyOf: []*schema{{Type: "boolean"}, {Type: "string"}}}, nil
	case *Pin:
		object, err := structSchema(t)
		return &schema{AnyOf: []*schema{{Type: "string"}, object}}, err
	case encoding.TextUnmarshaler, *string:
		return &schema{Type: "string"}, nil
	}
	if t.Kind() == reflect.Struct {
		return structSchema(t)
	}
	element, err := schemaOf(t.Elem())
	if err != nil || t.Kind() == reflect.Slice {
		return &schema{Type: "array", Items: element}, err
	}
	values, err := json.Marshal(element)
	return &schema{Type: "object", Additional: values}, err
}

func structSchema(t reflect.Type) (*schema, error) {
	object := &schema{Type: "object", Properties: map[string]*schema{}, Additional: json.RawMessage("false")}
	result := object
	for _, f := range fieldsOf(t) {
		property, err := schemaOf(f.typ)
		if err != nil {
			return nil, err
		}
		property.Description = f.doc
		object.Properties[f.key] = property
		if f.required {
			object.Required = append(object.Required, f.key)
		}
		if f.short {
			result = &schema{AnyOf: []*schema{property, object}}
		}
	}
	return result, nil
}
