"""Follows an address through a configuration's `moved` blocks."""

from collections.abc import Iterable, Iterator, Mapping

from azdrift.terraform.configuration.references import MAX_PARTS, Move, Traversal

# This limits the moves that one address goes through, and the moves that start from one address.
MAX_MOVES = 100

# The names of the calls that lead to a module. Instances of one call share their code, so keys play no part.
Calls = tuple[str, ...]


class _Origins:
    """One module's moves, by the address that each starts from."""

    def __init__(self, moves: Iterable[Move]) -> None:
        self._moves: dict[Traversal, list[tuple[int, Move]]] = {}
        for rank, move in enumerate(sorted(set(moves), key=repr)):
            if len(alike := self._moves.setdefault(move.origin, [])) < MAX_MOVES:
                alike.append((rank, move))
        self._lengths = {len(origin) for origin in self._moves if len(origin) <= MAX_PARTS}

    def of(self, address: Traversal) -> Iterator[Move]:
        """Yields the moves that may apply to an address. A move names one instance, or all instances."""
        starts = (address[:length] for length in self._lengths)
        origins = {origin for at in starts for origin in (at, (*at[:-1], at[-1]._replace(key=None)))}
        return (move for _, move in sorted(item for at in origins for item in self._moves.get(at, ())))


class Moves:
    def __init__(self, by_module: Mapping[Calls, tuple[Move, ...]]) -> None:
        # The calls of one folder share its moves.
        distinct = {id(moves): moves for moves in by_module.values() if moves}
        origins = {key: _Origins(moves) for key, moves in distinct.items()}
        self._origins = {calls: origins[id(moves)] for calls, moves in by_module.items() if moves}

    def followed(self, address: Traversal) -> Traversal | None:
        """Returns the address after all moves, or None if they go on past the limits."""
        # Moves chain. Each is used once, which ends a cycle.
        used: set[tuple[Calls, int]] = set()
        while self._origins and (moved := self._next(address, used)):
            if len(used) > MAX_MOVES or len(moved) > MAX_PARTS:
                return None
            address = moved
        return address

    def _next(self, address: Traversal, used: set[tuple[Calls, int]]) -> Traversal | None:
        calls: Calls = ()
        for depth, part in enumerate(address):
            for move in self._origins[calls].of(address[depth:]) if calls in self._origins else ():
                if (calls, id(move)) not in used and (moved := move.apply(address[depth:])):
                    used.add((calls, id(move)))
                    return address[:depth] + moved
            calls = (*calls, part.name)
        return None
