"""Options are declared once, as a model. Keywords, flags and provenance all come from it."""

import difflib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from oncoweave.errors import OptionError


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def bytes_in(memory: str) -> int:
    return int(TypeAdapter(ByteSize).validate_python(memory))


def _as_memory(given: object) -> str | None:
    with suppress(ValidationError):
        if given is None or bytes_in(str(given)) >= 10**9:
            return None if given is None else str(given)
    raise ValueError("give at least 1GB, with its unit")


class Options(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True, allow_inf_nan=False
    )

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check keywords, refusing the first bad one in plain words."""
        try:
            return cls.model_validate(dict(given))
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0]) if problem["loc"] else ""
            if problem["type"] == "extra_forbidden":
                close = difflib.get_close_matches(name, cls.model_fields, n=1)
                hint = f" Did you mean {close[0]}?" if close else ""
                raise OptionError(f"There is no option {name}.{hint}") from None
            message = problem["msg"].removeprefix("Value error, ")
            raise OptionError(f"{flag(name)} {problem['input']}: {message}." if name else message) from None

    @model_validator(mode="before")
    @classmethod
    def _accept_one_for_many(cls, given: dict[str, Any]) -> dict[str, Any]:
        many = {name for name, field in cls.model_fields.items() if get_origin(field.annotation) is tuple}
        return {
            name: (value,) if name in many and isinstance(value, str | Path) else value for name, value in given.items()
        }

    def defaults(self) -> Self:
        return type(self)()

    def flags(self) -> list[str]:
        """The flags that give these options."""
        words: list[str] = []
        defaults = self.defaults().model_dump(mode="json")
        for name, value in self.model_dump(mode="json").items():
            if value == defaults[name]:
                continue
            if isinstance(value, bool):
                words.append(flag(name if value else f"no_{name}"))
            elif value == []:
                words.append(flag(f"empty_{name}"))
            else:
                for item in value if isinstance(value, list) else [value]:
                    words += [flag(name), str(item)]
        return words


class AnalysisOptions(Options):
    """What every analysis takes."""

    PUBLISHED: ClassVar[dict[str, Any]] = {}
    # These change how a run is carried out, never its result.
    INCIDENTAL: ClassVar[set[str]] = {"threads", "memory", "scheduler"}

    published: bool = False
    """Follow the authors' procedure: a preset of the other options, which still override it."""
    seed: int = Field(0, ge=0)
    """Seed of every random choice."""
    where: tuple[str, ...] = ()
    """Keep the patients who match, as in 'gender=female', 'type=GBM,LGG' or 'age>=60'. May be repeated."""
    by_cancer: bool = True
    """Tell cancer types apart, by cohort and by a cancer-type column. Off, all patients are one cancer."""
    cancer_column: str | None = None
    """The clinical column of cancer types, if it does not have a usual name."""
    threads: int | None = Field(None, ge=1, le=1024)
    """Threads to use. By default, every core."""
    memory: Annotated[str | None, BeforeValidator(_as_memory)] = None
    """Size the blocks to fit in this much memory, such as 2GB. By default, each thread may take 270MB."""
    scheduler: str | None = None
    """Send the work to this Dask scheduler, such as tcp://HOST:8786. Its workers must see the cohort's folder."""

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return cls.PUBLISHED | given if given.get("published") is True else given

    def defaults(self) -> Self:
        return type(self)(published=self.published).model_copy(update={"published": False})
