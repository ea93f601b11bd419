"""Variables and states by name. Everything below this layer knows them by number."""

import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, count, islice
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp.errors import SeqbpError, unknown_name
from seqbp.graphs.checks import as_list, check_entries

Name = Any  # anything hashable: a string, an integer, a tuple
Scope = tuple[int, ...]  # the numbers of some distinct variables
Axes = Sequence[Sequence[Name]]  # the states of each of a table's variables
_MOST_SUGGESTIONS = 10_000  # names compared with an unknown one


@dataclass
class Variables:
    names: list[Name] = field(default_factory=list)
    states: list[Sequence[Name]] = field(default_factory=list)
    numbers: dict[Name, int] = field(default_factory=dict)
    captions: dict[int, str] = field(default_factory=dict)  # for drawings

    def copy(self) -> "Variables":
        return Variables(self.names.copy(), self.states.copy(), self.numbers.copy(), self.captions.copy())

    def add(self, name: Name, states: int | Iterable[Name], caption: str | None = None) -> None:
        try:
            if name in self.numbers:
                raise SeqbpError(f"there is already a variable {name!r}")
        except TypeError:
            raise SeqbpError(f"a variable's name must be hashable, like a string or a tuple, not {name!r}") from None
        self.states.append(_as_states(name, states))
        self.numbers[name] = len(self.names)
        if caption is not None:
            self.captions[len(self.names)] = caption
        self.names.append(name)

    def add_all(self, names: Sequence[Name], states: int | Iterable[Name]) -> None:
        """All or none."""
        shared, new = _as_states(names[0], states), {}
        with suppress(TypeError):
            new = dict(zip(names, count(len(self.names))))
        if len(new) < len(names) or not self.numbers.keys().isdisjoint(new):
            trial = self.copy()
            for name in names:  # one of them names the fault
                trial.add(name, shared)
        self.numbers |= new
        self.names += names
        self.states += [shared] * len(names)

    def scope_array(self, scopes: Any) -> Array:
        """(factor, place) -> a variable's number, for scopes that are all of one length."""
        rows = scopes.tolist() if isinstance(scopes, np.ndarray) else as_list(scopes, "the scopes")
        with suppress(KeyError, TypeError, ValueError):
            if set(map(type, rows)) <= {list, tuple}:
                (width,) = set(map(len, rows))
                found = np.fromiter(map(self.numbers.__getitem__, chain.from_iterable(rows)), np.int64)
                if np.diff(np.sort(found.reshape(len(rows), width))).all():
                    return found.reshape(len(rows), width)
        checked = list(map(self.scope, rows))  # one of them may name the fault
        if len(set(map(len, checked))) > 1:
            raise SeqbpError("the scopes of a stack must all have the same number of variables")
        return np.array(checked, np.int64)

    def merge(self, name: Name, states: Sequence[Name]) -> int:
        """The number of the variable with this name, which is added if it is new."""
        if not isinstance(name, Hashable) or name not in self.numbers:
            self.add(name, states)
        elif tuple(self.states[self.numbers[name]]) != tuple(states):
            raise SeqbpError(f"the variables that would be joined as {name!r} have different states")
        return self.numbers[name]

    def number(self, name: Name) -> int:
        try:
            return self.numbers[name]
        except (KeyError, TypeError):
            raise unknown_name("variable", name, islice(self.names, _MOST_SUGGESTIONS)) from None

    def state_number(self, variable: int, state: Name) -> int:
        try:
            return self.states[variable].index(state)
        except ValueError:
            error = unknown_name("state", state, islice(self.states[variable], _MOST_SUGGESTIONS))
            raise SeqbpError(f"variable {self.names[variable]!r}: {error}") from None

    def state_numbers(self, variable: int, states: Iterable[Name]) -> list[int]:
        """As `state_number` for each, without a search for each."""
        numbers = {state: number for number, state in enumerate(self.states[variable])}
        found = []
        for state in states:
            try:
                found.append(numbers[state])
            except (KeyError, TypeError):
                found.append(self.state_number(variable, state))  # names the unknown state
        return found

    def scope(self, names: Iterable[Name]) -> Scope:
        scope = tuple(map(self.number, as_list(names, "the variables")))
        if len(set(scope)) < len(scope):
            raise SeqbpError(f"a variable is listed twice in {self.named(scope)}")
        return scope

    def named(self, scope: Iterable[int]) -> list[Name]:
        return [self.names[variable] for variable in scope]

    def shown(self, scope: Iterable[int]) -> list[Name]:
        return [self.captions.get(variable, self.names[variable]) for variable in scope]

    def axes(self, scope: Iterable[int]) -> Axes:
        return [self.states[variable] for variable in scope]

    def shape(self, scope: Iterable[int]) -> tuple[int, ...]:
        return tuple([len(self.states[variable]) for variable in scope])

    def numbered(self, assignment: Mapping[Name, Name] | None, what: str) -> dict[int, int]:
        """{variable: state} by number."""
        return {variable: self.state_number(variable, state) for variable, state in self.keyed(assignment, what)}

    def keyed(self, mapping: Mapping[Name, Any] | None, what: str) -> list[tuple[int, Any]]:
        """A mapping's items, with each variable's number in place of its name."""
        if mapping is None:
            return []
        if not isinstance(mapping, Mapping):
            raise SeqbpError(f"{what} must be a dict with variables as keys, not {type(mapping).__name__}")
        return [(self.number(name), value) for name, value in mapping.items()]

    def assignment(self, states: Iterable[int]) -> dict[Name, Name]:
        """{variable: state} by name, from every variable's state number."""
        return dict(zip(self.names, map(operator.getitem, self.states, states)))


def _as_states(name: Name, states: Any) -> Sequence[Name]:
    if not isinstance(states, Iterable) and hasattr(states, "__index__"):
        states = range(states)
    if isinstance(states, range):
        check_entries((states.stop - states.start) // states.step, f"variable {name!r}")
    else:
        states = as_list(states, f"the states of {name!r}")
        try:
            if len(set(states)) < len(states):
                raise SeqbpError(f"variable {name!r} lists a state twice")
        except TypeError:
            raise SeqbpError(f"the states of {name!r} must be hashable, like strings or integers") from None
    if not states:
        raise SeqbpError(f"variable {name!r} needs at least one state")
    return states
