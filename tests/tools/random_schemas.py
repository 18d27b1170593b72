"""Small random schemas, and documents that fit them or nearly do."""

import copy

from support import DROP, edited, places

REF = "#/components/schemas/"
NAMES = ["a", "b", "c", "from", "x-y", "list", "Big"]
SCALARS = {"string": ["", "s"], "integer": [0, 7], "number": [1.5, 2], "boolean": [True, False]}
SCALARS["null"] = [None]
JUNK = [None, True, 3, 2.5, "s", [], [1], ["s"], {}, {"a": 1}, {"b": "s"}]
LEFT_TO_THE_SUITE = {"enum", "const", "minLength", "not", "discriminator"}


class Schemas:
    """Makes schemas that may refer to one another, through `components`."""

    def __init__(self, random, prefix):
        self.random, self.prefix, self.components = random, prefix, {}

    def any(self, depth):
        kinds = [self.scalar, self.enum, self.types]
        if depth:
            kinds += [self.object, self.object, self.array, self.map, self.tuple, self.union]
            kinds += [self.all_of, self.named, self.refined, self.recursive, self.tagged]
        return self.random.choice(kinds)(depth - 1)

    def scalar(self, depth):
        return self.random.choice([{}, *({"type": kind} for kind in SCALARS)])

    def enum(self, depth):
        values = self.random.choice([["x", "y"], [1, 2], ["x", None], ["x", 1], [True], [0.5]])
        kinds = {str: "string", int: "integer", bool: "boolean", float: "number"}
        types = list(dict.fromkeys(kinds.get(type(value), "null") for value in values))
        listed = {"const": values[0]} if len(values) == 1 else {"enum": values}
        return {"type": types, **listed}

    def types(self, depth):
        return {"type": self.random.sample([*SCALARS, "array", "object"], 2), "minLength": 0}

    def object(self, depth):
        names = self.random.sample(NAMES, self.random.randint(1, 3))
        schema = {
            "type": self.random.choice(["object", "object", ["object", "null"]]),
            "properties": {name: self.any(depth) for name in names},
            "required": [name for name in [*names, "c"] if self.random.random() < 0.4],
        }
        schema["required"] = list(dict.fromkeys(schema["required"]))
        if self.random.random() < 0.15:
            schema["additionalProperties"] = self.any(0)
        return schema

    def array(self, depth):
        return {"type": "array", "items": self.any(depth)}

    def map(self, depth):
        return {"type": "object", "additionalProperties": self.any(depth)}

    def tuple(self, depth):
        rest = self.random.choice([{}, {"items": self.any(0)}])
        return {"type": "array", "prefixItems": [self.any(depth), self.any(0)], **rest}

    def union(self, depth):
        return {"anyOf": [self.any(depth) for _ in range(self.random.randint(1, 3))]}

    def all_of(self, depth):
        make = self.random.choice([self.object, self.object, self.array, self.any])
        return {"allOf": [self.name(make(depth)), make(depth)]}

    def named(self, depth):
        return self.name(self.any(depth))

    def refined(self, depth):
        return {**self.name(self.object(depth)), "required": [self.random.choice(NAMES)]}

    def recursive(self, depth):
        itself = self.name({})
        holder = self.random.choice(
            [
                {"type": "array", "items": itself},
                {"type": "object", "additionalProperties": itself},
                {"type": "object", "properties": {"a": itself, "b": self.any(0)}},
                {"type": "object", "properties": {"a": {**itself, "required": ["b"]}}},
            ]
        )
        choice = self.random.choice([holder, {"anyOf": [holder, self.any(0)]}])
        self.components[itself["$ref"].removeprefix(REF)] = choice
        return itself

    def tagged(self, depth):
        variants = []
        for tag in "p", "q":
            variant = self.object(depth) | {"type": "object"}
            variant["properties"]["kind"] = {"type": "string", "const": tag}
            variant["required"].append("kind")
            variants.append(self.random.choice([variant, self.name(variant)]))
        return {"oneOf": variants, "discriminator": {"propertyName": "kind"}}

    def name(self, schema):
        name = f"{self.prefix}N{len(self.components)}"
        self.components[name] = schema
        return {"$ref": REF + name}

    def value(self, schema, depth=5):
        """Usually valid. The validator has the last word."""
        random = self.random
        parts = [*schema.get("allOf", ())]
        if "$ref" in schema:
            parts.append(self.components[schema["$ref"].removeprefix(REF)])
        if members := schema.get("anyOf") or schema.get("oneOf"):
            parts.append(random.choice(members))
        if parts:
            values = [self.value(part, depth) for part in parts]
            if not all(isinstance(value, dict) for value in values):
                return random.choice(values)
            extra = {name: random.choice(JUNK) for name in schema.get("required", ())}
            return extra | {key: item for value in values for key, item in value.items()}
        if "const" in schema or "enum" in schema:
            return random.choice(schema.get("enum") or [schema["const"]])
        kind = schema.get("type")
        kind = random.choice(kind) if isinstance(kind, list) else kind
        if kind == "array":
            items = [*schema.get("prefixItems", ()), *[schema.get("items", {})] * 2]
            return [self.value(item, depth - 1) for item in items[: random.randint(0, depth)]]
        if kind == "object":
            fields, required = schema.get("properties", {}), schema.get("required", ())
            others = schema.get("additionalProperties", {})
            optional = [name for name in (*fields, "z") if depth and random.random() < 0.6]
            below = max(depth - 1, 0)
            return {n: self.value(fields.get(n, others), below) for n in (*required, *optional)}
        return copy.deepcopy(random.choice(SCALARS.get(kind, JUNK)))

    def respelled(self, schema):
        """The same meaning in other words."""
        schema = dict(reversed(schema.items()))
        for key in sorted({"items", "additionalProperties"} & set(schema)):
            schema[key] = self.respelled(schema[key])
        for key in "allOf", "anyOf", "prefixItems":
            if key in schema:
                each = [self.respelled(member) for member in schema[key]]
                schema[key] = each if key == "prefixItems" else each[::-1]
        if "properties" in schema:
            schema["properties"] = {n: self.respelled(f) for n, f in schema["properties"].items()}
        choice = self.random.randrange(4)
        if choice == 0 and isinstance(schema.get("type"), list):
            return {"anyOf": [{**schema, "type": kind} for kind in schema["type"]]}
        if choice == 1 and "required" in schema:
            required = schema.pop("required")
            return {"allOf": [schema, {"required": required}]}
        if choice == 2 and "enum" in schema:
            return {"oneOf": [{"const": value} for value in schema["enum"]]}
        return {"allOf": [schema], "description": "Reworded."} if choice == 3 else schema

    def mutate(self):
        """Make one small edit somewhere."""
        schemas = list(self.components.values())
        for each in schemas:
            schemas += [*each.get("properties", {}).values(), *each.get("prefixItems", ())]
            schemas += [*each.get("allOf", ()), *each.get("anyOf", ()), *each.get("oneOf", ())]
            schemas += [each[key] for key in ("items", "additionalProperties") if key in each]
        schema = self.random.choice(schemas)
        key = self.random.choice([*schema, "type"])
        if key == "properties":
            schema[key][self.random.choice([*NAMES, "z"])] = self.any(1)
        elif key == "oneOf":
            variant = self.object(0) | {"type": "object", "required": ["kind"]}
            variant["properties"]["kind"] = {"const": "r"}
            schema[key].append(variant)
        elif key in ("anyOf", "enum", "required"):
            new = {"anyOf": self.any(1), "enum": self.random.choice(["x", "z", 9]), "required": "a"}
            kept = schema[key][self.random.randrange(2) if "kind" not in schema[key] else 0 :]
            schema[key] = [*(each for each in kept if each != new[key]), new[key]]
        elif key == "type":
            schema[key] = self.random.choice([*SCALARS, "object", "array"])
        else:
            del schema[key]

    def damaged(self, document):
        steps = self.random.choice(places(document)[1:])
        return edited(document, {steps: self.random.choice([DROP, *JUNK])})


def structure_only(schema):
    """What the client promises to check: no bounds, no listed values, and any unknown variant."""
    if isinstance(schema, list):
        return [structure_only(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: structure_only(v) for key, v in schema.items() if key not in LEFT_TO_THE_SUITE}
    if "discriminator" in schema:
        tag = {"type": ["string", "null"], "not": {"enum": ["p", "q"]}}
        unknown = {"type": "object", "required": ["kind"], "properties": {"kind": tag}}
        return {"anyOf": [*kept["oneOf"], unknown]}
    return kept | ({"const": schema["const"]} if schema.get("const") in ("p", "q") else {})
