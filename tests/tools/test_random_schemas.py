"""The generator and `spec-diff` on random schemas. SCHEMA_SEEDS=50 tries more of them."""

import copy
import importlib
import json
import os
import random

import jsonschema_rs
import pytest
from random_schemas import REF, Schemas, structure_only

from codegen import prepare, shipped
from codegen.render import render
from judge_conformance._contract.operation import PATH
from judge_conformance._contract.schema import SPEC
from judge_conformance._errors import CannotRun
from judge_conformance._openapi import SpecFile
from judge_conformance._specdiff.operations import compare
from support import edited, mypy

SEEDS = range(int(os.environ.get("SCHEMA_SEEDS", 1)))
SCHEMAS_A_SEED = 150


def spec_with(makers):
    """The response has one optional field for each random schema, held by a model of its own."""
    schemas = {name: each for maker in makers for name, each in maker.components.items()}
    fields = {maker.prefix: {"$ref": REF + maker.prefix} for maker in makers}
    schemas["LookupResponse"] = {"type": "object", "properties": fields}
    everything = SPEC["components"]["schemas"] | schemas
    answer = ("paths", PATH, "post", "responses", "200", "content", "application/json", "examples")
    spec = edited(SPEC, {"components.schemas": everything, answer: {}})
    return shipped.for_validators(spec)


def validator(maker, components):
    schema = {"$ref": REF + maker.prefix, "components": {"schemas": components}}
    return jsonschema_rs.Draft202012Validator(schema)


def accepted(seed):
    source = random.Random(seed)
    for number in range(SCHEMAS_A_SEED):
        maker = Schemas(source, f"Case{number}")
        holder = {"type": "object", "required": ["v"], "properties": {"v": maker.any(3)}}
        maker.components[maker.prefix] = holder
        try:
            prepare.for_generator(spec_with([maker]))
        except CannotRun as refusal:
            assert "no value can satisfy Case" in str(refusal)
        else:
            yield maker


@pytest.fixture(scope="module", params=SEEDS)
def generated(request, tmp_path_factory):
    """The schemas, the folder of the package that they give, and its models."""
    makers = list(accepted(request.param))
    assert len(makers) > 0.8 * SCHEMAS_A_SEED
    package = tmp_path_factory.mktemp("random") / f"random_api_{request.param}"
    render(spec_with(makers), package)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(package.parent)
        yield makers, package, importlib.import_module(f"{package.name}.models")


def changes(maker, components):
    def spec(schemas):
        content = {"application/json": {"schema": {"$ref": REF + maker.prefix}}}
        paths = {"/": {"post": {"responses": {"200": {"content": content}}}}}
        return SpecFile({"paths": paths, "components": {"schemas": schemas}}, "random")

    old = spec(maker.components)
    return compare(old, spec(components), old.operations[0])


def test_models_agree_with_the_validator(generated):
    makers, package, models = generated
    kept = refused = 0
    for maker in makers:
        strict = validator(maker, maker.components)
        lenient = validator(maker, structure_only(maker.components))
        for _ in range(30):
            fitting = maker.value(maker.components[maker.prefix])
            for document in fitting, maker.damaged(fitting):
                case = json.dumps([document, maker.components])
                try:
                    again = getattr(models, maker.prefix).from_dict(document).to_dict()
                except models.DecodeError:
                    assert not strict.is_valid(document), case
                    refused += 1
                else:
                    assert lenient.is_valid(document), case
                    assert json.dumps(again, sort_keys=True) == json.dumps(document, sort_keys=True)
                    kept += 1
    assert kept > 2000
    assert refused > 1000
    result = mypy("--strict", package, cwd=package.parent)
    assert result.returncode == 0, result.stdout


def test_respelling_a_schema_is_no_change(generated):
    for maker in generated[0]:
        for _ in range(3):
            respelled = {name: maker.respelled(each) for name, each in maker.components.items()}
            assert changes(maker, respelled) == [], json.dumps([maker.components, respelled])


def test_the_old_client_reads_whatever_a_safe_change_lets_through(generated):
    makers, _, models = generated
    safe = 0
    for old in makers:
        for _ in range(12):
            new = Schemas(old.random, old.prefix)
            new.components = copy.deepcopy(old.components)
            new.mutate()
            found = changes(old, new.components)
            if any(change.verdict != "safe" for change in found):
                continue
            safe += bool(found)
            before, after = (validator(old, each.components) for each in (old, new))
            for _ in range(15):
                document = new.value(new.components[old.prefix])
                case = json.dumps([document, old.components, new.components, found])
                if after.is_valid(document):
                    assert found or before.is_valid(document), case
                    try:
                        getattr(models, old.prefix).from_dict(document)
                    except models.DecodeError as error:
                        pytest.fail(f"{error}: {case}")
    assert safe > 150
