"""What the templates are given as `context`, so that they hold layout and no logic."""

from collections.abc import Iterable

from attrs import frozen
from openapi_python_client.parser import GeneratorData
from openapi_python_client.parser.openapi import Endpoint
from openapi_python_client.parser.properties import LiteralEnumProperty, ModelProperty

from judge_conformance._openapi import SpecNode, parts, server_url

from . import marks, operation
from .decoders import Decoders
from .fields import Field, annotation, doc_text, fields_of
from .keywords import Keyword, keywords_of
from .prepare.shapes import Alias, Annotations, Shape, Table

_TEMPLATES = {None: "class", Alias.UNION: "union", Alias.MAP: "container", Alias.LIST: "container"}


@frozen
class Module:
    """The module of one class, union, map or list."""

    name: str
    shape: Shape
    template: str
    decode_function: str
    imports: list[str]
    late_imports: list[str]
    """Of the models that lead back to this one. They are imported when they are first needed."""
    fields: list[Field]
    other_fields_type: str
    other_fields_decoder: str

    @property
    def doc(self) -> str:
        return doc_text(self.shape.annotations)


@frozen
class Container:
    """What a map or a list needs besides its `Module`."""

    annotation: str
    decode: str


@frozen
class EndpointModule:
    doc: str
    is_deprecated: bool
    imports: list[str]
    keywords: list[Keyword]
    path: str
    path_parameters: list[str]
    judge_id_pattern: str
    response_class: str


class TemplateContext:
    def __init__(self, spec: SpecNode, table: Table, parsed: GeneratorData) -> None:
        self._spec = spec
        self._table = table
        self._shapes = {shape.title: shape for shape in table.reachable() if shape.has_module}
        # The generator says what a module needs only by its import lines.
        self._models = {f"from ..{model.self_import}": model for model in parsed.models}

        self.decoders = Decoders(self._shapes)
        servers = spec.get("servers")
        self.server_url = server_url(servers[0]) if servers else ""
        self.organization_header = operation.organization_header(spec)
        self.sensitive_fields = marks.secret_names(table)
        self.secret_holders = marks.names_that_hold_secrets(table)
        self.unknown_maskers = marks.names_that_mask_unknown(table)
        self.masked_for_lack_of_a_mark: set[Shape] = set()

    def enum(self, enum: LiteralEnumProperty) -> tuple[list[object], str]:
        """Return its values in the spec's order, which the generator has lost, and its doc."""
        shape = self._shapes[enum.class_info.name]
        return shape.enum or [], doc_text(shape.annotations)

    def module(self, model: ModelProperty) -> Module:
        shape = self._shapes[model.class_info.name]
        imports = self._plain_imports(model.relative_imports or (), models_package=".")
        late_imports = []
        for other in self._models_in(model.lazy_imports or ()):
            # A union's alias needs all its variants at once.
            if shape.alias is not Alias.UNION and self._leads_back(other, model):
                late_imports.append(_import_line(other, "."))
            else:
                imports.append(_import_line(other, "."))
        others = model.additional_properties
        assert others is not None  # The document never forbids them.
        return Module(
            name=model.class_info.name,
            shape=shape,
            template=f"models/{_TEMPLATES[shape.alias]}.jinja",
            decode_function=f"decode_{model.class_info.module_name}",
            imports=imports,
            late_imports=late_imports,
            fields=fields_of(model, shape, self.decoders, self.masked_for_lack_of_a_mark),
            other_fields_type=annotation(others),
            other_fields_decoder=self.decoders.function(others),
        )

    def container(self, module: Module) -> Container:
        """A list's fields are its first items, and its other fields are the rest."""
        types = [annotation(field.typed) for field in module.fields] + [module.other_fields_type]
        item_type = " | ".join(dict.fromkeys(types))
        decoders = [self.decoders.function(field.typed) for field in module.fields]
        arguments = ", ".join(["data", *decoders, module.other_fields_decoder])
        if module.shape.alias is Alias.MAP:
            return Container(f"dict[str, {item_type}]", f"as_map({arguments})")
        return Container(f"list[{item_type}]", f"as_tuple({arguments})")

    def endpoint(self, endpoint: Endpoint) -> EndpointModule:
        written = operation.get_judge(self._spec)
        body_type = endpoint.bodies[0].prop
        (body,) = self._models_in(body_type.get_lazy_imports(prefix=".."))
        body_fields = fields_of(body, self._shapes[body.class_info.name], self.decoders)

        imports = self._plain_imports(endpoint.relative_imports, models_package="...models.")
        body_enums = [line for line in body.relative_imports or () if "..models." in line]
        imports += self._plain_imports(body_enums, models_package="...models.")
        for model in self._models_in([*endpoint.relative_imports, *(body.lazy_imports or ())]):
            imports.append(_import_line(model, "...models."))

        text = f"{written.get('summary', '')}\n\n{written.get('description', '')}"
        is_deprecated = bool(written.get("deprecated"))
        return EndpointModule(
            doc=doc_text(Annotations(description=text, deprecated=is_deprecated)),
            is_deprecated=is_deprecated,
            imports=imports,
            keywords=keywords_of(endpoint, body_fields, self._spec, self._table),
            path=endpoint.path.get_untrusted_value(),
            path_parameters=[str(each.python_name) for each in endpoint.path_parameters],
            judge_id_pattern=self._judge_id_pattern(),
            response_class=annotation(endpoint.responses.patterns[0].prop),
        )

    def _judge_id_pattern(self) -> str:
        _, name = operation.path_names(self._spec)
        for parameter in operation.parameters(self._spec):
            if (parameter["in"], parameter["name"]) == ("path", name):
                for part in parts(self._spec, parameter["schema"]):
                    if "pattern" in part:
                        return str(part["pattern"])
        return ""

    def _plain_imports(self, lines: Iterable[str], models_package: str) -> list[str]:
        """Return the generator's import lines that name no model, such as those of enums."""
        plain = [line for line in sorted(lines) if not self._models_in([line])]
        return [line.replace("from ..models.", f"from {models_package}") for line in plain]

    def _models_in(self, lines: Iterable[str]) -> list[ModelProperty]:
        as_in_a_model = [line.replace("from ...", "from ..") for line in sorted(lines)]
        return [self._models[line] for line in as_in_a_model if line in self._models]

    def _leads_back(self, start: ModelProperty, goal: ModelProperty) -> bool:
        """Whether importing `start` at the top of `goal` would make a cycle."""
        queue = [f"from ..{start.self_import}"]
        imported = set(queue)
        for line in queue:
            further = (self._models[line].lazy_imports or set()) - imported
            imported |= further
            queue += further
        return f"from ..{goal.self_import}" in imported


def _import_line(model: ModelProperty, package: str) -> str:
    """A class has no `decode_` function, but the post hooks remove the names that go unused."""
    module = model.class_info.module_name
    return f"from {package}{module} import {model.class_info.name}, decode_{module}"
