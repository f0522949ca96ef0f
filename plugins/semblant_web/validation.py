"""What is wrong with a request's values, in the product's words and not the validator's."""

from collections.abc import Mapping, Sequence
from typing import Any

# By how the type of pydantic's error starts.
_WANTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "bool": "true or false",
    "date": "a date such as 2027-01-31",
    "greater_than_equal": "{ge} or more",
    "greater_than": "more than {gt}",
    "less_than_equal": "{le} or less",
    "less_than": "less than {lt}",
    "literal": "{expected}",
    "enum": "{expected}",
    "too_short": "a list of {min_length} or more",
    "too_long": "a list of {max_length} at most",
    "string_too_short": "{min_length} or more characters",
    "string_too_long": "{max_length} characters at most",
    "string_pattern": "it in the form that is asked for",
    "string": "text",
    "list": "a list",
    "tuple": "a list",
    "dict": "a JSON object",
    "model": "a JSON object",
}


def explained(errors: Sequence[Mapping[str, Any]], body: object) -> str:
    """One line on the first value that is wrong. One that may have several types has an error for each."""
    first, name = errors[0], _name(errors[0], body)
    if first["type"] == "json_invalid":
        return "the body is not JSON; check its quotes, commas and brackets"
    if first["type"] == "value_error":  # A route's own check, in its own words.
        cause, _, remedy = str(first["ctx"]["error"]).partition("; ")
        return f"{name} cannot be used, as {cause}; {remedy or 'correct it'}"
    if first["type"] == "missing":
        is_short = isinstance(first["loc"][-1], int)
        return (
            f"{name} {'has too few values; give them all' if is_short else 'is missing; give it'}"
        )
    wanted = dict.fromkeys(
        next(
            (text for start, text in _WANTED.items() if error["type"].startswith(start)), ""
        ).format_map(error.get("ctx", {}))
        for error in errors
        if _name(error, body) == name
    )
    return f"{name} cannot be used; give {', or '.join(filter(None, wanted)) or 'another value'}"


def _name(error: Mapping[str, Any], body: Any) -> str:
    """The innermost key that the request has or lacks. The location also names the types tried."""
    place, *steps = error["loc"]
    if place != "body":
        return "the address" if place == "path" or not steps else repr(steps[0])
    name = "the body"
    for step in steps:
        if isinstance(body, dict) and step in body:
            name, body = repr(step), body[step]
        elif isinstance(body, list) and step in range(len(body)):
            body = body[step]
    is_absent = error["type"] == "missing" and steps and isinstance(steps[-1], str)
    return repr(steps[-1]) if is_absent else name
