"""Ways through the spec as it is written."""

from collections.abc import Iterator

from judge_conformance._errors import CannotRun
from judge_conformance._specdiff.loading import Schema, follow, resolved
from judge_conformance._specdiff.structure import held


def json_schema(spec: Schema, holder: Schema, what: str) -> Schema:
    """The schema of a request's or a response's JSON."""
    for media_type, content in resolved(spec, holder).get("content", {}).items():
        if media_type.partition(";")[0].endswith("json") and "schema" in content:
            schema: Schema = content["schema"]
            return schema
    raise CannotRun(f"{what} needs a schema for application/json")


def parts(spec: Schema, schema: Schema) -> list[Schema]:
    """The schema, and all that its `$ref` and `allOf` bring in."""
    return list(_walk(spec, [schema], only="allOf"))


def reachable(spec: Schema, *roots: Schema) -> list[Schema]:
    """The schemas, and all that they hold or refer to."""
    return list(_walk(spec, list(roots)))


def _walk(spec: Schema, queue: list[Schema], only: str | None = None) -> Iterator[Schema]:
    seen = set()
    for schema in queue:
        if not isinstance(schema, dict) or id(schema) in seen:
            continue
        seen.add(id(schema))
        yield schema
        if "$ref" in schema:
            queue.append(follow(spec, schema["$ref"]))
        for keyword, kind, _, inner in held(schema, "schema"):
            if kind == "schema" and only in (None, keyword):
                queue.append(inner)


def field_parts(spec: Schema, schema: Schema, name: str) -> list[Schema]:
    """Every schema that holds for one field of an object."""
    declared = (part.get("properties", {}).get(name) for part in parts(spec, schema))
    return [part for field in declared if field for part in parts(spec, field)]
