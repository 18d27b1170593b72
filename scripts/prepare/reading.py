"""Ways through the spec as it is written."""

from collections.abc import Iterator

from _common import CannotRun, Schema, follow

_HOLD_ONE = (
    *("items", "contains", "unevaluatedItems"),
    *("additionalProperties", "propertyNames", "unevaluatedProperties"),
    *("not", "if", "then", "else"),
)
_HOLD_A_LIST = ("allOf", "anyOf", "oneOf", "prefixItems")
_HOLD_A_MAP = ("properties", "patternProperties", "dependentSchemas", "$defs")


def resolved(spec: Schema, node: Schema) -> Schema:
    """A parameter, body or response, wherever its `$ref` leads."""
    return resolved(spec, follow(spec, node["$ref"])) if "$ref" in node else node


def json_schema(spec: Schema, holder: Schema, what: str) -> Schema:
    """The schema of a request's or a response's JSON."""
    for media_type, content in resolved(spec, holder).get("content", {}).items():
        if media_type.partition(";")[0].endswith("json") and "schema" in content:
            schema: Schema = content["schema"]
            return schema
    raise CannotRun(f"{what} needs a schema for application/json")


def parts(spec: Schema, schema: Schema) -> list[Schema]:
    """The schema, and all that its `$ref` and `allOf` bring in."""
    return list(_walk(spec, [schema], (), ("allOf",), ()))


def reachable(spec: Schema, *roots: Schema) -> list[Schema]:
    """The schemas, and all that they hold or refer to."""
    return list(_walk(spec, list(roots), _HOLD_ONE, _HOLD_A_LIST, _HOLD_A_MAP))


def _walk(
    spec: Schema,
    queue: list[Schema],
    one: tuple[str, ...],
    lists: tuple[str, ...],
    maps: tuple[str, ...],
) -> Iterator[Schema]:
    seen = set()
    for schema in queue:
        if not isinstance(schema, dict) or id(schema) in seen:
            continue
        seen.add(id(schema))
        yield schema
        if "$ref" in schema:
            queue.append(follow(spec, schema["$ref"]))
        queue += [schema[key] for key in one if key in schema]
        queue += [each for key in lists for each in schema.get(key, ())]
        queue += [each for key in maps for each in schema.get(key, {}).values()]


def field_parts(spec: Schema, schema: Schema, name: str) -> list[Schema]:
    """Every schema that holds for one field of an object."""
    declared = (part.get("properties", {}).get(name) for part in parts(spec, schema))
    return [part for field in declared if field for part in parts(spec, field)]
