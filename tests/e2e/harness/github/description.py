"""GitHub's OpenAPI description: finds a request's operation, and checks and fills out bodies."""
import functools
import json
import re

import jsonschema

from ..forge import missing
from ..paths import TOOLS

# GitHub documents these once for the whole API, not with each operation.
GENERAL_FAILURES = {400, 401, 403, 404, 429, 500, 502, 503}
BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}


class Breach(Exception):
    """One side did what GitHub's rules do not allow."""


def _allow_null(schema):
    """OpenAPI 3.0 has `nullable`, which JSON Schema does not know."""
    if schema.get("nullable") is True:
        return {"if": {"type": "null"}, "else": schema}
    return schema


@functools.cache
def load():
    path = TOOLS / "api.github.com.json"
    if not path.exists():
        missing("GitHub's API description is not here")
    return Description(json.loads(path.read_bytes(), object_hook=_allow_null))


class Description:
    def __init__(self, document):
        self.document = document
        self.checked = set()
        # A literal segment wins over a parameter.
        self.templates = sorted(document["paths"], key=lambda template: template.count("{"))

    def _resolve(self, node):
        while "$ref" in node:
            node = functools.reduce(dict.get, node["$ref"].split("/")[1:], self.document)
        return node

    def _body_schema(self, message):
        return self._resolve(message).get("content", {}).get("application/json", {}).get("schema")

    def find(self, method, path):
        """The operation, and the path's parameters."""
        segments = path.split("/")
        for template in self.templates:
            pairs = list(zip(template.split("/"), segments))
            operation = self.document["paths"][template].get(method.lower())
            if (operation and template.count("/") == path.count("/")
                    and all(want == got or (got and want[:1] == "{") for want, got in pairs)):
                return operation, {want[1:-1]: got for want, got in pairs if want[:1] == "{"}
        raise Breach("GitHub has no such operation")

    def _check(self, value, schema, what):
        """Part by part, remembering what has passed: the items of a long list have most of their
        parts in common, and to check each whole would take longer than a client waits."""
        schema = self._resolve(schema)
        if schema.get("type") == "array" and isinstance(value, list):
            for item in value:
                self._check(item, schema["items"], what)
            return
        key = (id(schema), json.dumps(value))
        if key in self.checked:
            return
        rest = {**schema, "components": self.document["components"]}
        if isinstance(value, dict) and "properties" in schema:
            for name in value.keys() & schema["properties"]:
                self._check(value[name], schema["properties"][name], f"{what}, in {name}")
            rest["properties"] = dict.fromkeys(schema["properties"], True)
        for error in jsonschema.Draft7Validator(rest).iter_errors(value):
            raise Breach(f"{what}, at {list(error.absolute_path)}: {error.message[:300]}")
        self.checked.add(key)

    def check_request(self, operation, parameters, body):
        known = {each["name"]: each for each in map(self._resolve, operation.get("parameters", []))}
        for name, text in parameters.items():
            if name not in known:
                raise Breach(f"there is no parameter {name}")
            schema = self._resolve(known[name]["schema"])
            is_number = schema.get("type") == "integer" and re.fullmatch(r"\d+", text)
            self._check(int(text) if is_number else text, schema, f"parameter {name}")
        expected = self._resolve(operation.get("requestBody", {}))
        if body is None:
            if expected.get("required"):
                raise Breach("the request needs a body")
            return
        if not expected:
            raise Breach("the request takes no body")
        schema = self._resolve(self._body_schema(expected))
        self._check(body, schema, "the request")
        if unknown := set(body) - set(schema.get("else", schema)["properties"]):
            raise Breach(f"the request has unknown keys: {unknown}")

    def reply(self, operation, status, body):
        """The body with blanks for whatever else is required, once it has passed the check."""
        response = operation["responses"].get(str(status))
        if response:
            schema = self._body_schema(response)
        elif status in GENERAL_FAILURES:
            schema = self.document["components"]["schemas"]["basic-error"]
        else:
            raise Breach(f"GitHub never answers this with {status}")
        if not schema:
            return None
        body = self._fill(body, schema)
        self._check(body, schema, f"the reply {status}")
        return body

    def _fill(self, value, schema):
        schema = self._resolve(schema)
        if "else" in schema:
            return None if value is None else self._fill(value, schema["else"])
        if choices := schema.get("oneOf") or schema.get("anyOf"):
            return self._fill(value, choices[0])
        if isinstance(value, list):
            return [self._fill(item, schema["items"]) for item in value]
        if "properties" not in schema:
            blank = schema.get("enum", [BLANKS.get(schema.get("type"), {})])[0]
            return blank if value is None else value
        value = value or {}
        if unknown := set(value) - set(schema["properties"]):
            raise Breach(f"the reply has unknown keys: {unknown}")
        return {name: self._fill(value.get(name), schema["properties"].get(name, {}))
                for name in [*value, *schema.get("required", [])]}
