"""Settings files: strict models, and errors that name the key and the nearest valid one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from judgelake.errors import InputError, suggest

Model = TypeVar("Model", bound=BaseModel)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, protected_namespaces=())


def validated(model: type[Model], values: Any, file: Path | str, under: Sequence[str] = ()) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = []
        # Values are never quoted: one of them may be a key that does not belong in the file.
        for found in error.errors():
            location = [str(part) for part in found["loc"]]
            key = ".".join([*under, *location])
            if found["type"] == "extra_forbidden":
                valid = _model_at(model, location[:-1]).model_fields
                problems.append(f'{file}: unknown key "{key}". {suggest(location[-1], valid)}')
            elif found["type"] == "missing":
                problems.append(f'{file}: "{key}" is missing. Add it.')
            else:
                problems.append(f'{file}: "{key}": {found["msg"].removeprefix("Value error, ")}.')
        raise InputError("\n".join(problems)) from None


def _model_at(model: type[BaseModel], location: Sequence[str]) -> type[BaseModel]:
    for name in location:
        if field := model.model_fields.get(name):
            options = (field.annotation, *get_args(field.annotation))
            model = next((o for o in options if isinstance(o, type) and issubclass(o, BaseModel)), model)
    return model
