"""The one operation: its parts, and what the client can send."""

import re

from judge_conformance._errors import CannotRun
from judge_conformance._specdiff.loading import Schema, resolved

from .reading import json_schema, parts, reachable

NAME = "get_judge"


def get_judge(spec: Schema) -> Schema:
    operation: Schema = next(iter(spec["paths"].values()))["post"]
    return operation


def request_schema(spec: Schema) -> Schema:
    return json_schema(spec, get_judge(spec).get("requestBody", {}), "the request body")


def response_schema(spec: Schema) -> Schema:
    answer = get_judge(spec).get("responses", {}).get("200", {})
    return json_schema(spec, answer, "the 200 response")


def response_schemas(spec: Schema) -> list[Schema]:
    """Those of every status."""
    answers = (resolved(spec, each) for each in get_judge(spec).get("responses", {}).values())
    contents = (content for each in answers for content in each.get("content", {}).values())
    return [content["schema"] for content in contents if "schema" in content]


def parameters(spec: Schema) -> list[Schema]:
    """Those of the path and of the operation, whose own take precedence."""
    listed = [each for holder in _holders(spec) for each in holder.get("parameters", ())]
    found = (resolved(spec, each) for each in listed)
    return list({(each["in"], each["name"]): each for each in found}.values())


def path_names(spec: Schema) -> list[str]:
    return re.findall(r"{(.*?)}", next(iter(spec["paths"])))


def organization_header(spec: Schema) -> str:
    schemes = spec.get("components", {}).get("securitySchemes", {})
    for requirement in get_judge(spec).get("security") or spec.get("security", ()):
        needed = [resolved(spec, schemes.get(name, {})) for name in requirement]
        headers: list[str] = [each["name"] for each in needed if each.get("in") == "header"]
        bearers = [each for each in needed if each.get("scheme", "").lower() == "bearer"]
        if len(needed) == 2 and len(headers) == len(bearers) == 1:
            return headers[0]
    raise CannotRun(
        "`security` must ask for one bearer key and one header, which are the client's two "
        "credentials; declare any other as a required header parameter"
    )


def keep_only_get_judge(spec: Schema) -> None:
    """The client, the suite and the mock know one operation."""
    posts = {path: item for path, item in spec.get("paths", {}).items() if "post" in item}
    named = [path for path, item in posts.items() if item["post"].get("operationId") == NAME]
    if len(named or posts) != 1:
        raise CannotRun(f"the spec needs a POST operation whose operationId is {NAME}")
    path = next(iter(named or posts))
    spec["paths"] = {path: posts[path]}


def drop_reserved_headers(spec: Schema) -> None:
    """OpenAPI says to ignore a parameter for one of these, and the credentials are no keyword."""
    reserved = {"accept", "content-type", "authorization", organization_header(spec).lower()}
    for holder in _holders(spec):
        for listed in list(holder.get("parameters", ())):
            parameter = resolved(spec, listed)
            if parameter["in"] == "header" and parameter["name"].lower() in reserved:
                holder["parameters"].remove(listed)


def refuse_what_cannot_be_sent(spec: Schema) -> None:
    """The generator would drop these, or send them in another form than the spec's."""
    if len(path_names(spec)) != 2:
        raise CannotRun("the path must have two parameters: the project's id, then the judge's")
    for parameter in parameters(spec):
        name = f"the {parameter['in']} parameter {parameter['name']}"
        if "schema" not in parameter:
            raise CannotRun(f"{name} needs a `schema`; `content` is not supported")
        style = parameter.get("style", "form")
        exploded = style == "deepObject" or parameter.get("explode", style == "form")
        if style in ("matrix", "label"):
            raise CannotRun(f"{name} has the style {style}, which is not supported")
        holds_fields = any("properties" in each for each in reachable(spec, parameter["schema"]))
        if holds_fields and not (exploded and _is_flat_object(spec, parameter["schema"])):
            raise CannotRun(f"{name} holds an object, so it must be one, flat, with `explode`")


def _is_flat_object(spec: Schema, schema: Schema) -> bool:
    fields = [f for part in parts(spec, schema) for f in part.get("properties", {}).values()]
    nested = any({"properties", "items"} & set(each) for each in reachable(spec, *fields))
    return bool(fields) and not nested


def _holders(spec: Schema) -> tuple[Schema, Schema]:
    return next(iter(spec["paths"].values())), get_judge(spec)
