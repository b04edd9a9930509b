"""The OpenAPI description as a page that needs no script and no other site."""

import json
from html import escape
from typing import Any

from skat_env.web.problems import STATUS_OF

Schema = dict[str, Any]

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="static/icon.svg">
<link rel="stylesheet" href="static/docs.css">
<h1>{title}</h1>
<p>For tools and client generators: <a href="openapi.json">openapi.json</a>.</p>
<h2>Routes</h2>{routes}
<h2>Errors</h2><p>A refused request changes nothing, and returns a <a href="#Failure">Failure</a>.</p>{errors}
<h2>Objects</h2>{objects}
</html>"""


def docs_page(openapi: Schema) -> str:
    routes = [
        _route(method, path, operation)
        for path, methods in openapi["paths"].items()
        for method, operation in methods.items()
    ]
    return _PAGE.format(
        title=escape(openapi["info"]["title"]),
        routes="".join(routes),
        errors=_table([[f"<code>{code}</code>", str(status)] for code, status in STATUS_OF.items()]),
        objects="".join(_object(name, schema) for name, schema in openapi["components"]["schemas"].items()),
    )


def _route(method: str, path: str, operation: Schema) -> str:
    status, response = next(iter(operation["responses"].items()))
    rows = [
        [label, _type(part["content"]["application/json"]["schema"])]
        for label, part in (("Takes", operation.get("requestBody", {})), (f"Returns {status}", response))
        if "content" in part
    ]
    return f"<h3><code>{method.upper()} {escape(path)}</code></h3>{_description(operation)}{_table(rows)}"


def _object(name: str, schema: Schema) -> str:
    rows = [
        [
            f"<code>{escape(key)}</code>",
            _type(field) + ("" if key in schema.get("required", ()) else ", optional"),
            escape(field.get("description", "")),
        ]
        for key, field in schema["properties"].items()
    ]
    examples = "".join(f"<pre>{escape(json.dumps(example))}</pre>" for example in schema.get("examples", ()))
    return f'<h3 id="{escape(name)}">{escape(name)}</h3>{_description(schema)}{_table(rows)}{examples}'


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        name = escape(schema["$ref"].rpartition("/")[2])
        return f'<a href="#{name}">{name}</a>'
    if "anyOf" in schema:
        return " or ".join(_type(option) for option in schema["anyOf"])
    if "items" in schema:
        return f"[{_type(schema['items'])}]"
    return escape(schema["type"])


def _description(part: Schema) -> str:
    return f"<p>{escape(part['description'])}</p>" if "description" in part else ""


def _table(rows: list[list[str]]) -> str:
    return "<table>" + "".join(f"<tr><td>{'<td>'.join(row)}" for row in rows) + "</table>"
