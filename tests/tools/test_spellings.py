"""Inheritance, shared variants and other spellings, in the generator and in `spec-diff`."""

import importlib

import jsonschema_rs
import pytest
from spec_spellings import REF, S

from codegen import prepare, shipped, validity
from codegen.render import render
from judge_conformance._contract.schema import SPEC
from judge_conformance._errors import CannotRun
from support import edited, mypy


def ref(name):
    return {"$ref": REF + name}


def child(parent, field):
    own = {"type": "object", "required": [field], "properties": {field: {"type": "integer"}}}
    return {"allOf": [ref(parent), own]}


def parent(mapping, *members):
    schema = {"type": "object", "required": ["kind", "name"]}
    schema["properties"] = {"kind": {"type": "string"}, "name": {"type": "string"}}
    schema["discriminator"] = {"propertyName": "kind"}
    if mapping:
        schema["discriminator"]["mapping"] = {tag: REF + name for tag, name in mapping.items()}
    return schema | ({"oneOf": [ref(name) for name in members]} if members else {})


def loose(tag_schema, field):
    return {"type": "object", "properties": {"kind": tag_schema, field: {"type": "integer"}}}


SCHEMAS = {
    "Listed": parent({"a": "ListedA", "b": "ListedB"}, "ListedA", "ListedB"),
    "ListedA": child("Listed", "a"),
    "ListedB": child("Listed", "b"),
    "Mapped": parent({"a": "MappedA", "b": "MappedB", "c": "Grandchild", "self": "Mapped"}),
    "MappedA": child("Mapped", "a"),
    "MappedB": child("Mapped", "b"),
    "Grandchild": child("MappedB", "c"),
    "Implied": parent({}),
    "ImpliedA": child("Implied", "a"),
    "ImpliedB": child("Implied", "b"),
    "Shared": {
        "oneOf": [ref("Fixed"), ref("Free")],
        "discriminator": {"propertyName": "kind", "mapping": {"a": "Fixed", "b": "Free"}},
    },
    "Fixed": loose({"const": "a"}, "a"),
    "Free": loose({"type": "string"}, "b"),
    "Label": {"$anchor": "label", "type": "string", "pattern": r"^\p{L}+$"},
}
FIELDS = {name.lower(): ref(name) for name in ("Listed", "Mapped", "Implied", "Shared")}
FIELDS |= {"fixed": ref("Fixed"), "free": ref("Free"), "child": ref("ListedA")}
FIELDS |= {"label": {"$ref": "#label"}, "settings": {"type": "object", "default": None}}
FIELDS |= {"share": {"type": "number", "minimum": 0, "exclusiveMinimum": True}}
WRITTEN = edited(
    SPEC,
    {f"{S}.{name}": schema for name, schema in SCHEMAS.items()}
    | {f"{S}.Zoo": {"type": "object", "properties": FIELDS}}
    | {f"{S}.User.properties.zoo": ref("Zoo")},
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The folder of the package, its models, and the validator of the spec that ships."""
    validity.check(WRITTEN, "openapi.yaml")
    spec = shipped.for_validators(WRITTEN)
    package = tmp_path_factory.mktemp("spellings") / "spellings_api"
    render(spec, package)
    validator = jsonschema_rs.Draft202012Validator(ref("Zoo") | {"components": spec["components"]})
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(package.parent)
        yield package, importlib.import_module("spellings_api.models"), validator


@pytest.mark.parametrize(
    ("field", "value", "class_name"),
    [
        ("listed", {"kind": "b", "name": "", "b": 1}, "ListedB"),
        ("mapped", {"kind": "a", "name": "", "a": 1}, "MappedA"),
        ("mapped", {"kind": "b", "name": "", "b": 1}, "MappedB"),
        ("mapped", {"kind": "c", "name": "", "b": 1, "c": 1}, "Grandchild"),
        ("mapped", {"kind": "self", "name": ""}, "MappedBase"),
        ("implied", {"kind": "ImpliedB", "name": "", "b": 1}, "ImpliedB"),
        ("child", {"kind": "whatever", "name": "", "a": 1}, "ListedA"),
        ("shared", {"kind": "a"}, "Fixed"),
        ("shared", {"kind": "b"}, "Free"),
        ("fixed", {"a": 1}, "Fixed"),
        ("free", {"kind": "whatever"}, "Free"),
        ("label", "\u00e9t\u00e9", "str"),
        ("settings", {}, "dict"),
        ("share", 0.5, "float"),
    ],
)
def test_a_valid_value_decodes_to_its_class(built, field, value, class_name):
    _, models, validator = built
    zoo = models.Zoo.from_dict({field: value})
    assert type(getattr(zoo, field)).__name__ == class_name
    assert zoo.to_dict() == {field: value}
    assert validator.is_valid({field: value})


@pytest.mark.parametrize(
    "document",
    [
        {"listed": {"kind": "b", "name": "", "a": 1}},
        {"mapped": {"kind": "a", "a": 1}},
        {"shared": {}},
    ],
)
def test_an_invalid_value_is_refused(built, document):
    _, models, validator = built
    assert not validator.is_valid(document)
    with pytest.raises(models.DecodeError):
        models.Zoo.from_dict(document)


def test_an_unknown_child_keeps_its_parents_fields_and_limits_keep_their_meaning(built):
    package, models, validator = built
    assert models.Zoo.from_dict({"listed": {"kind": "z", "name": "Rex"}}).listed.name == "Rex"
    assert not validator.is_valid({"share": 0})
    assert not validator.is_valid({"label": "1"})
    result = mypy("--strict", package, cwd=package.parent)
    assert result.returncode == 0, result.stdout


def test_spec_diff_follows_inheritance(diff):
    assert diff(WRITTEN, shipped.for_validators(WRITTEN)) == (0, ["no change in meaning"])
    for name in "Listed", "Mapped":
        status, lines = diff(WRITTEN, edited(WRITTEN, {f"{S}.{name}B.allOf[1].required": []}))
        assert status == 1
        assert f"{name.lower()}<b" in lines[0]
        assert lines[0].endswith(f".b: no longer required [{name}B.b]")


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "string", "pattern": "("}, "User/properties/x/pattern"),
        ({"type": "string", "minLength": -1}, "User/properties/x/minLength"),
        ({"$ref": "#nothing"}, "User/properties/x.*no schema has that `.anchor`"),
        ({"allOf": [{"type": "string"}, {"type": "null"}]}, "no value can satisfy User.x"),
    ],
)
def test_a_refusal_names_its_schema_and_its_reason(schema, cause):
    written = edited(SPEC, {f"{S}.User.properties.x": schema})
    with pytest.raises(CannotRun, match=cause):
        validity.check(written, "openapi.yaml")
        prepare.for_generator(shipped.for_validators(written))
