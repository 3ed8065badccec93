"""The two ends of the pipes between a program and its window: syncs go one way, and orders the other."""

import io
import itertools
import pickle
from collections import deque
from collections.abc import Collection
from enum import Enum
from typing import IO, Any, NamedTuple
from weakref import WeakKeyDictionary, finalize

from gabarites.live.syncs import Sync
from gabarites.overlays.drawing import Drawing, Line, Sheet
from gabarites.scene.mirroring import PackedShape, Roster

_SENT_ONCE = frozenset({PackedShape, Roster, Drawing, Sheet, Line})  # since many syncs share each


class Order(Enum):
    """What the window tells the program. Each is one byte."""

    HOLD = b"h"
    GO_ON = b"g"
    STEP = b"s"
    STOP_AT_HIT = b"x"
    PASS_HITS = b"p"


class Opening(NamedTuple):
    """The first message, which says what the window opens with. Subjects are given by their rows."""

    sync: Sync
    ground: bool
    stops_at_hit: bool
    overlays: Collection[str] | None
    size: tuple[int, int]
    aim: tuple[list[int] | None, Any, bool] | None  # the arguments of `TheApp.look_at`
    pair: list[int]  # to explain, or empty


class Sender:
    """Writes messages. What an earlier message has carried is sent as a number."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._sent: WeakKeyDictionary[object, int] = WeakKeyDictionary()
        self._numbers = itertools.count()
        self._gone: deque[int] = deque()  # the numbers of what the program has let go, on any thread

    def send(self, message: object) -> None:
        """Write a message, the numbers of what is new in it, and those of what will never be sent again."""
        pickled = io.BytesIO()
        pickler = _Pickler(pickled, self._sent)
        pickler.dump(message)
        fresh = {each: next(self._numbers) for each in pickler.fresh}
        pickler.dump((fresh, [self._gone.popleft() for _ in range(len(self._gone))]))
        for each, number in fresh.items():
            self._sent[each] = number
            finalize(each, self._gone.append, number)
        self._stream.write(pickled.getbuffer())
        self._stream.flush()


class _Pickler(pickle.Pickler):
    """Pickles what was sent before as its number, and notes what is `fresh`."""

    def __init__(self, file: io.BytesIO, sent: WeakKeyDictionary[object, int]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._sent = sent
        self.fresh: set[object] = set()

    def persistent_id(self, obj: Any) -> int | None:
        if type(obj) not in _SENT_ONCE:
            return None
        if obj not in self._sent:
            self.fresh.add(obj)
        return self._sent.get(obj)


class Receiver:
    """Reads a sender's messages. Only the program that started this process can write to the stream."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._known: dict[int, object] = {}

    def receive(self) -> Any:
        """Wait for a message, and return it, or None once the program has ended."""
        unpickler = pickle.Unpickler(self._stream)
        unpickler.persistent_load = self._known.__getitem__  # type: ignore[method-assign]
        try:
            message = unpickler.load()
            fresh, gone = unpickler.load()
        except (EOFError, pickle.UnpicklingError):  # the second, if it ended in the middle of one
            return None
        for number in gone:
            del self._known[number]
        self._known.update((number, each) for each, number in fresh.items())
        return message
