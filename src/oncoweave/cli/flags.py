"""Flags made from an options model."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

from cyclopts import Parameter

from oncoweave.engine.options import Options

Command = Callable[..., None]
Switch = Annotated[bool, Parameter(negative=())]


def with_options(model: type[Options]) -> Callable[[Command], Command]:
    """Give a command a flag for each option. Its `**options` receives those that the user typed."""

    def decorate(command: Command) -> Command:
        own = [one for one in inspect.signature(command).parameters.values() if one.kind is not one.VAR_KEYWORD]
        preset = getattr(model, "PUBLISHED", {})
        added = []
        for name, field in model.model_fields.items():
            many = get_origin(field.annotation) is tuple
            annotation: Any = list[str] if many else field.annotation
            choices = get_args(get_args(field.annotation)[0]) if many else ()
            flag = Parameter(
                help=f"{field.description}" + (f" Choices: {', '.join(choices)}." if choices else ""),
                group="Options",
                negative=None if field.default is True or preset.get(name) is True else (),
                show_default=field.default not in (None, (), False),
            )
            added.append(
                inspect.Parameter(
                    name,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=field.default,
                    annotation=Annotated[annotation, flag],
                )
            )
        vars(command)["__signature__"] = inspect.Signature(own + added)
        command.__annotations__ = {one.name: one.annotation for one in own + added}
        return command

    return decorate
