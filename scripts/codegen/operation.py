"""The one operation: its parts, and what the client can send."""

import re

from judge_conformance._openapi import CannotRun, SpecFile, SpecNode, parts, reachable, resolved

NAME = "get_judge"


def get_judge(spec: SpecNode) -> SpecNode:
    operation: SpecNode = next(iter(spec["paths"].values()))["post"]
    return operation


def request_schema(spec: SpecNode) -> SpecNode:
    return _json_schema(spec, get_judge(spec).get("requestBody", {}), "the request body")


def response_schema(spec: SpecNode) -> SpecNode:
    answer = get_judge(spec).get("responses", {}).get("200", {})
    return _json_schema(spec, answer, "the 200 response")


def response_schemas(spec: SpecNode) -> list[SpecNode]:
    """Return the body of every status."""
    schemas = []
    for response in get_judge(spec).get("responses", {}).values():
        for content in resolved(spec, response).get("content", {}).values():
            if "schema" in content:
                schemas.append(content["schema"])
    return schemas


def all_schemas(spec: SpecNode) -> list[SpecNode]:
    """Return every schema that the operation uses, at any depth."""
    of_parameters = [each["schema"] for each in parameters(spec) if "schema" in each]
    return reachable(spec, request_schema(spec), *of_parameters, *response_schemas(spec))


def parameters(spec: SpecNode) -> list[SpecNode]:
    """Return the parameters of the path and of the operation, whose own take precedence."""
    (operation,) = SpecFile(spec, "the spec").operations
    return list(operation.parameters().values())


def path_names(spec: SpecNode) -> list[str]:
    return re.findall(r"{(.*?)}", next(iter(spec["paths"])))


def organization_header(spec: SpecNode) -> str:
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


def keep_only_get_judge(spec: SpecNode) -> None:
    """Refuse a spec with any other operation, and drop the paths that have none."""
    operations = SpecFile(spec, "the spec").operations
    posts = [each for each in operations if each.method == "post"]
    ours = [each for each in posts if each.own.get("operationId") == NAME] or posts
    if len(ours) != 1:
        raise CannotRun(f"the spec needs one POST operation whose operationId is {NAME}")
    others = [each.name for each in operations if each is not ours[0]]
    others += [f"the webhook {name}" for name in spec.get("webhooks", ())]
    if others:
        raise CannotRun(
            f"remove {', '.join(others)} from the spec: "
            f"the client, the mock and the suite know one operation, {NAME}"
        )
    spec["paths"] = {ours[0].path: resolved(spec, spec["paths"][ours[0].path])}


def drop_reserved_headers(spec: SpecNode) -> None:
    """Drop the headers that OpenAPI says to ignore, and those that carry the credentials."""
    reserved = {"accept", "content-type", "authorization", organization_header(spec).lower()}
    for holder in _holders(spec):
        for listed in list(holder.get("parameters", ())):
            parameter = resolved(spec, listed)
            if parameter["in"] == "header" and parameter["name"].lower() in reserved:
                holder["parameters"].remove(listed)


def refuse_what_cannot_be_sent(spec: SpecNode) -> None:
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


def _is_flat_object(spec: SpecNode, schema: SpecNode) -> bool:
    fields = [f for part in parts(spec, schema) for f in part.get("properties", {}).values()]
    nested = any({"properties", "items"} & set(each) for each in reachable(spec, *fields))
    return bool(fields) and not nested


def _json_schema(spec: SpecNode, holder: SpecNode, what: str) -> SpecNode:
    for media_type, content in resolved(spec, holder).get("content", {}).items():
        if media_type.partition(";")[0].endswith("json") and "schema" in content:
            schema: SpecNode = content["schema"]
            return schema
    raise CannotRun(f"{what} needs a schema for application/json")


def _holders(spec: SpecNode) -> tuple[SpecNode, SpecNode]:
    return next(iter(spec["paths"].values())), get_judge(spec)
