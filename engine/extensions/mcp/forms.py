"""One field of a server's form: as a question, and its answer as a value of the field's type."""

from __future__ import annotations

import json
from typing import Any

from ...data import Json

EMPTY = "Leave it empty"


class FormField:
    def __init__(self, name: str, schema: Json, is_required: bool) -> None:
        self._name, self._schema, self._is_required = name, schema, is_required
        self._is_list = schema.get("type") == "array"
        self._choices = _choices(schema.get("items", {}) if self._is_list else schema)
        self._takes_text = not self._choices
        default = schema.get("default")
        if self._is_list and default:
            self._choices = {", ".join(map(str, default)): default} | self._choices
        elif default not in (None, "", []):  # first, so that Enter takes it
            label = next((label for label, value in self._choices.items() if value == default), str(default))
            self._choices = {label: default} | self._choices
        self.complaint = ""

    def question(self, heading: str) -> Json:
        schema, title = self._schema, str(self._schema.get("title") or self._name)
        options = [
            {"label": label, "description": "the default" * (value == schema.get("default"))}
            for label, value in self._choices.items()
        ]
        options += [{"label": EMPTY, "description": ""}] * (not self._is_required)
        about = f"{title} ({self._name})" if title.lower() != self._name.lower() else title
        about += f": {schema['description']}" if schema.get("description") else ""
        return {
            "header": title,
            "question": "\n".join(filter(None, (heading, about, self.complaint))),
            "options": options,
            "multiSelect": self._is_list,
            "takesText": self._takes_text,
        }

    def read(self, pick: str) -> Json:
        """Its part of the answer. Sets `complaint` if it must be asked again."""
        from jsonschema import Draft202012Validator as Validator

        self.complaint = ""
        if pick == EMPTY and not self._is_required:
            return {}
        value = self._value(pick)
        if error := next(Validator(self._schema, format_checker=Validator.FORMAT_CHECKER).iter_errors(value), None):
            self.complaint = f"That will not do: {error.message}."
        return {} if error else {self._name: value}

    def _value(self, pick: str) -> Any:
        if self._is_list:
            values = [value for label, value in self._choices.items() if f", {label}, " in f", {pick}, "]
            return list(dict.fromkeys(v for value in values for v in (value if isinstance(value, list) else [value])))
        if pick in self._choices:
            return self._choices[pick]
        try:
            return json.loads(pick, parse_constant=str) if self._schema.get("type") in ("number", "integer") else pick
        except ValueError:
            return pick


def _choices(schema: Json) -> Json:
    """By label."""
    if schema.get("type") == "boolean":
        return {"Yes": True, "No": False}
    titled = schema.get("oneOf") or schema.get("anyOf") or ()
    values = schema.get("enum", ())
    plain = dict(zip(map(str, schema.get("enumNames") or values), values, strict=False))
    return plain | {str(each.get("title") or each["const"]): each["const"] for each in titled if "const" in each}
