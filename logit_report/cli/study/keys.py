"""How options are spelt in a study file."""

from __future__ import annotations

import json
import re
from typing import Any

from logit_report.support.questions import Answer

# Options that hold a value for each variable can also be given under [column.NAME], by these keys.
COLUMN_KEYS = {
    "labels": "label",
    "reference": "reference",
    "missing": "missing",
    "levels": "levels",
    "units": "units",
}


def as_key(answer: Answer) -> str:
    """Spell an option as the line to type, after the heading to type it under."""
    name, value = answer
    if value is ...:
        return name
    if name in COLUMN_KEYS and isinstance(value, dict):
        return ", ".join(f"{heading(column)} {line(COLUMN_KEYS[name], own)}" for column, own in value.items())
    return line(name, value)


def heading(column: str) -> str:
    return f"[column.{_key(column)}]"


def line(key: object, value: Any) -> str:
    return f"{_key(key)} = {_value(value)}"


def _key(key: object) -> str:
    return str(key) if re.fullmatch(r"[A-Za-z0-9_-]+", str(key)) else _value(str(key))


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(line(key, item) for key, item in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_value, value)) + "]"
    if value is ...:
        return "..."
    # JSON spells numbers, booleans and text as TOML does, except that it leaves the DEL character bare.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", r"\u007f")
