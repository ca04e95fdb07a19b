"""A server's tools in a form that the API accepts. One that it would reject fails every request, so is left out."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from ...config.load import Config
from ...data import Json, PitonError, defused
from ...environment import number

LONGEST_NAME = 128
PROPERTY = re.compile(r"[A-Za-z0-9_.-]{1,64}")
COMBINERS = ("allOf", "anyOf", "oneOf")


class Offer(NamedTuple):
    name: str
    """In full, as the model and the rules know it."""
    own_name: str
    description: str
    schema: Json
    hints: Json
    meta: Json

    @property
    def is_read_only(self) -> bool:
        return self.hints.get("readOnlyHint", False)


def full_name(server: str, name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{server}__{name}")


def shortened(text: str, config: Config) -> str:
    limit = number(config.env, "CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH") or 2048
    return defused(text if len(text) <= limit else f"{text[:limit]}… (cut)")


def offers_of(server: str, tools: list[Json], config: Config) -> tuple[list[Offer], list[str]]:
    """And why each of the others is left out."""
    offers: dict[str, Offer] = {}
    left_out = []
    for tool in tools:
        name = full_name(server, tool["name"])
        try:
            if len(name) > LONGEST_NAME or name in offers:
                raise PitonError("its name is taken" if name in offers else "its name is too long")
            schema, alternatives = _flattened(_checked(tool["inputSchema"]))
        except PitonError as error:
            left_out.append(f"{tool['name'][:LONGEST_NAME]} ({error})")
            continue
        description = shortened(tool.get("description") or tool["name"], config) + alternatives
        hints, meta = tool.get("annotations", {}), tool.get("_meta", {})
        offers[name] = Offer(name, tool["name"], description, schema, hints, meta)
    return list(offers.values()), left_out


def _checked(schema: Json) -> Json:
    from jsonschema import Draft202012Validator, SchemaError, validators

    try:
        validators.validator_for(schema, default=Draft202012Validator).check_schema(schema)
    except (SchemaError, RecursionError, TypeError, AttributeError):
        raise PitonError("its input schema is not valid") from None
    return schema


def _flattened(schema: Json) -> tuple[Json, str]:
    """The API takes no allOf, anyOf or oneOf at the root, so the alternatives are put into words."""
    flat = {key: value for key, value in schema.items() if key not in COMBINERS} | {"type": "object"}
    properties, words = dict(schema.get("properties", {})), ""
    for combiner in COMBINERS:
        branches = [_resolved(branch, schema) for branch in schema.get(combiner, ())]
        for branch in branches:
            for name, field in branch.get("properties", {}).items():
                if (known := properties.setdefault(name, field)) != field:
                    properties[name] = {"allOf" if combiner == "allOf" else "anyOf": [known, field]}
        needs = [branch.get("required", []) for branch in branches]
        if combiner == "allOf" and branches:
            flat["required"] = list(dict.fromkeys(name for each in (flat.get("required", []), *needs) for name in each))
        elif branches:
            words += f"\nGive the fields of one of these sets: {', '.join(map(json.dumps, needs))}."
    if not all(map(PROPERTY.fullmatch, properties)):
        raise PitonError("the API does not accept the name of one of its fields")
    return flat | {"properties": properties}, words


def _resolved(branch: Json | bool, schema: Json) -> Json:
    if isinstance(branch, dict) and (found := re.fullmatch(r"#/(\$defs|definitions)/(.+)", branch.get("$ref", ""))):
        branch = schema.get(found[1], {}).get(found[2], {})
    return branch if isinstance(branch, dict) else {}
