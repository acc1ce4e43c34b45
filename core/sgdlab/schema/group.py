"""A group of settings is a frozen dataclass whose fields are declared with `setting`."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

from sgdlab.errors import InputError
from sgdlab.schema.kinds import Reason, Setting, Values
from sgdlab.wording import brief, suggest


def setting(kind: Setting) -> Any:
    return dataclasses.field(default=kind.default, metadata={"setting": kind})


def extended[G: type](**choices: Mapping[str, Mapping[str, Setting]]) -> Callable[[G], G]:
    """Adds to a group the settings that the options of its choices declare. Each applies only under those options."""

    def extend(group: G) -> G:
        for choice, options in choices.items():
            for name, kind in {name: kind for own in options.values() for name, kind in own.items()}.items():
                owners = [option for option, own in options.items() if name in own]
                if hasattr(group, name) or any(options[owner][name] is not kind for owner in owners):
                    raise TypeError(f"{name} is declared twice")
                unless = functools.partial(_unless_chosen, choice, owners, kind.unless)
                group.__annotations__[name] = Any
                setattr(group, name, setting(dataclasses.replace(kind, unless=unless)))
        return group

    return extend


def _unless_chosen(choice: str, owners: list[str], otherwise: Reason, values: Values) -> str | None:
    return otherwise(values) if values[choice] in owners else f"it belongs to the {' or '.join(owners)} {choice}"


@dataclasses.dataclass(frozen=True)
class Group:
    #: Refuse a value that would have no effect, instead of just carrying it.
    strict: ClassVar[bool] = True

    def __post_init__(self) -> None:
        declared, values = self.declared(), vars(self)
        given = [(name, kind) for name, kind in declared.items() if values[name] is not kind.default]
        for name, kind in given:
            values[name] = kind.check(name, values[name])
        for name, kind in given:
            if self.strict and (reason := kind.conflict(values, values[name])):
                raise InputError(conflict_message(name, values[name], reason))

    @classmethod
    @functools.cache
    def declared(cls) -> Mapping[str, Setting]:
        return {field.name: field.metadata["setting"] for field in dataclasses.fields(cls)}

    @classmethod
    def group_for(cls, values: Values) -> type[Self]:
        """The class that holds these values, where one of them decides which other settings there are."""
        return cls

    @classmethod
    def of(cls, values: Values) -> Self:
        """The group from exactly these values; an unknown name is an InputError."""
        cls = cls.group_for(values)
        for name in values:
            if name not in cls.declared():
                for known in values.keys() & cls.declared().keys():  # a wrong choice would explain the name
                    cls.declared()[known].check(known, values[known])
                raise InputError(f"{brief(name)} is not a setting here.{suggest(str(name), list(cls.declared()))}")
        return cls(**values)

    @classmethod
    def settle(cls, values: Values) -> tuple[Self, dict[str, str]]:
        """The group from any values, with each that does not apply back at its default, and the reasons why."""
        cls = cls.group_for(values)
        own = {name: values.get(name, kind.default) for name, kind in cls.declared().items()}
        dropped = {}
        for name, kind in cls.declared().items():  # a setting depends only on those declared before it
            if reason := kind.conflict(own, own[name]):
                dropped[name] = conflict_message(name, own[name], reason)
                own[name] = kind.default
        return cls(**own), dropped

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.declared()}

    def changed(self) -> dict[str, Any]:
        """The values that differ from their defaults."""
        return {name: value for name, kind in self.declared().items() if (value := getattr(self, name)) != kind.default}

    def replace(self, **changes: Any) -> Self:
        return self.of(self.changed() | changes)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.changed().items())})"


def conflict_message(name: str, value: Any, reason: str) -> str:
    return f"{name} = {brief(value)} does not apply: {reason}."
