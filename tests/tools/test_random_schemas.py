"""Generated models agree with jsonschema_rs on structure and types, and round-trip exactly."""

import importlib
import json
import os
import random

import jsonschema_rs
import pytest
from random_schemas import REF, Schemas, structure_only

import prepare
from _common import CannotRun
from _render import render
from judge_conformance._contract.operation import PATH
from judge_conformance._contract.schema import SPEC
from support import edited, python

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
    return prepare.for_validators(json.loads(json.dumps(spec)))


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


@pytest.mark.parametrize("seed", SEEDS)
def test_models_agree_with_the_validator(seed, tmp_path, monkeypatch):
    makers = list(accepted(seed))
    assert len(makers) > 0.8 * SCHEMAS_A_SEED
    package = f"random_api_{seed}"
    render(spec_with(makers), tmp_path / package)
    monkeypatch.syspath_prepend(tmp_path)
    models = importlib.import_module(f"{package}.models")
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
    assert kept > 2000 and refused > 1000
    result = python("-m", "mypy", "--strict", "--cache-dir", os.devnull, package, cwd=tmp_path)
    assert result.returncode == 0, result.stdout
