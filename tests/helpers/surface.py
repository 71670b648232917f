"""What the library, the three commands and the HTTP API accept, as plain data that can be stored."""

import argparse
import dataclasses
import inspect
from unittest.mock import patch

import ddm_vtg

from . import STORED

SURFACE_FILES = [
    STORED / name for name in ("surface-1.json", "release-2/surface.json", "release-3/surface.json")
]
INTERNAL = ("Transcript.of_words", "Grounder.answers", "Grounder.context")


class _Built(Exception):
    pass


def command_arguments(main):
    """Each argument of a command and of its subcommands, by its full name, such as "find --level"."""

    def stop(parser, *_):
        raise _Built(parser)

    with patch.object(argparse.ArgumentParser, "parse_args", stop):
        try:
            main([])
        except _Built as built:
            return _arguments(built.args[0], "")


def _arguments(parser, prefix):
    found, place = {}, 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, sub in action.choices.items():
                found |= _arguments(sub, f"{name} ")
            continue
        place += not action.option_strings
        for name in action.option_strings or [f"argument {place}"]:
            found[prefix + name] = {
                "values": action.nargs,
                "required": action.required,
                "default": None if action.default is None else str(action.default),
                "choices": list(action.choices or ()),
            }
    return found


def api_routes(client):
    """Each route's parameters in order, with their defaults, and the number of values that it returns."""
    return {
        name: {
            "parameters": [
                [each["parameter_name"], *[each["parameter_default"]] * each["parameter_has_default"]]
                for each in route["parameters"]
            ],
            "returns": len(route["returns"]),
        }
        for name, route in client.view_api(print_info=False, return_format="dict")["named_endpoints"].items()
    }


def library_surface():
    """Each public function and method with its parameters, and each public value with its fields."""
    found = {}
    for name in ddm_vtg.__all__:
        value = getattr(ddm_vtg, name)
        if inspect.isfunction(value):
            found[name] = _parameters(value)
            continue
        found[name] = (
            [each.name for each in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
        )
        if name in ("Grounder", "Answer", "Moment", "Transcript"):
            methods = inspect.getmembers(value, inspect.isroutine)
            found |= {f"{name}.{key}": _parameters(method) for key, method in methods if key[0] != "_"}
    return {name: each for name, each in found.items() if name not in INTERNAL}


def _parameters(function):
    """A star marks one that can only be given by name."""
    return [
        "*" * (each.kind is each.KEYWORD_ONLY) + str(each.replace(annotation=each.empty))
        for each in inspect.signature(function).parameters.values()
    ]
