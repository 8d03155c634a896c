"""Forms made from an options model, and their answers turned back into flags."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from shiny import Inputs, ui

from oncoweave.app.workspace import Workspace
from oncoweave.engine.options import Options, flag

# The app sends patients' data nowhere.
_NEVER = ("scheduler",)


def _leaves(annotation: Any) -> Iterator[Any]:
    """The types and literal values inside an annotation."""
    if get_origin(annotation) is Literal:
        yield from get_args(annotation)
    elif get_args(annotation):
        for part in get_args(annotation):
            yield from _leaves(part)
    else:
        yield annotation


def _shown(default: Any) -> str:
    if isinstance(default, bool):
        return "yes" if default else "no"
    return ", ".join(map(str, default)) if isinstance(default, tuple) else "" if default is None else str(default)


def form(model: type[Options], prefix: str, workspace: Workspace, skip: Collection[str] = ()) -> ui.Tag:
    """A field left blank keeps its default, or the published preset's value."""
    fields = []
    files = workspace.choices([*workspace.files(), *workspace.cohorts()])
    for name, field in model.model_fields.items():
        if name in (*skip, *_NEVER):
            continue
        leaves, many = list(_leaves(field.annotation)), get_origin(field.annotation) is tuple
        choices = {leaf: leaf for leaf in leaves if isinstance(leaf, str)}
        choices = files if Path in leaves else {"yes": "yes", "no": "no"} if bool in leaves else choices
        label, default = name.replace("_", " ").capitalize(), _shown(field.default)
        if choices or Path in leaves:
            blank = {} if many else {"": f"default: {default}" if default else "default"}
            control = ui.input_select(prefix + name, label, blank | choices, multiple=many, size="3" if many else None)
        else:
            control = (ui.input_text_area if many else ui.input_text)(prefix + name, label, placeholder=default)
        hint = str(field.description).replace("May be repeated.", "Choose any." if choices else "One on each line.")
        fields.append(ui.div(control, ui.p(hint, class_="hint")))
    return ui.div(*fields, class_="fields")


def flags_from(model: type[Options], prefix: str, answers: Inputs, workspace: Workspace) -> list[str]:
    """Each is one word, `--flag=value`, so that no answer can pass for another flag."""
    words = []
    for name, field in model.model_fields.items():
        answer = answers[prefix + name]() if prefix + name in answers and name not in _NEVER else None
        leaves = list(_leaves(field.annotation))
        given = answer.splitlines() if isinstance(answer, str) else list(answer or ())
        for value in filter(None, (str(one).strip() for one in given)):
            if bool in leaves:
                words.append(flag(name) if value == "yes" else f"{flag(name)}=false")
            else:
                words.append(f"{flag(name)}={workspace.inside(value) if Path in leaves else value}")
    return words
