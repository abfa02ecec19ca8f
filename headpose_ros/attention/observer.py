"""Watch every tracked person over time, and tell what they do."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from math import dist, inf, radians

from headpose_ros.attention.calibration import Calibration
from headpose_ros.attention.cones import Dwell, in_cone
from headpose_ros.attention.events import APPEARED, LEFT, LOOK_ENDED, LOOK_STARTED, Event
from headpose_ros.attention.focus import Focus
from headpose_ros.attention.gestures import Gestures
from headpose_ros.attention.head import Behaviour, Observation, TrackedHead
from headpose_ros.attention.scene import Scene
from headpose_ros.errors import InputError
from headpose_ros.estimators.measurement import Measurement
from headpose_ros.geometry.rotations import Quaternion
from headpose_ros.tracking.clock import MOMENT_S

# Looks cost more than anything else here, and those of a resting head hardly change.
_RESTING_PERIODS = 4
_RESTING_TURN, _RESTING_CHANGE = radians(3), 0.05


class _Person:
    def __init__(self, head: TrackedHead, found: Measurement) -> None:
        self.head, self.found = head, found
        self.dwell, self.focus = Dwell(), Focus()
        self.gestures: Gestures | None = None
        self.calibration: Calibration | None = None
        self.look = ""
        """The look that has been announced and not yet ended."""
        self._looked_at, self._resting_at = -inf, head.measurement.pose
        self._is_settled = False

    def is_resting(self, scene: Scene) -> bool:
        turn = dist(self.head.measurement.pose, self._resting_at)
        return self._is_settled and turn < _RESTING_TURN and self.look in scene

    def update_look(self, scene: Scene, keys: list[str], watchers: list[str], now: float) -> None:
        head, focus, options = self.head, self.focus, scene.options
        bearings, before = scene.in_sight(head, keys), focus.probability
        cones = in_cone(head, bearings, options.attention_cone_deg)
        self.dwell.update(cones, now, options.attention_dwell_s)
        step = min(max(now - self._looked_at, 0.01), 1.0)
        focus.update(head, bearings, watchers, options.attention_target_size_m, step)
        self._looked_at, self._resting_at = now, head.measurement.pose
        steady = abs(focus.probability - before) < _RESTING_CHANGE
        self._is_settled = steady and not self.dwell.is_changing

    def look_at(self, key: str) -> list[Event]:
        """Announce a change of look. With an empty key, the look only ends."""
        if key == self.look:
            return []
        changes = ((LOOK_ENDED, self.look), (LOOK_STARTED, key))
        self.look = key
        return [Event(self.head.id, kind + what, self.head) for kind, what in changes if what]

    def gesture(self, now: float) -> str:
        if not self.head.measured:
            self.gestures = None  # what a hidden head did is not known
        elif self.gestures is None:
            self.gestures = Gestures(self.found, now)
        else:
            return self.gestures.update(self.found, self.head, now)
        return ""


class Observer:
    """Every look that it announces also ends, and every face that appears also leaves."""

    def __init__(self) -> None:
        self.offsets: dict[str, Quaternion] = {}
        self._people: dict[str, _Person] = {}
        self._in_view: dict[str, _Person] = {}
        self._scene: Scene | None = None
        self._looked_at = self._now = -inf
        self._periods = 0

    def update(
        self,
        observation: Observation,
        seen: Sequence[tuple[TrackedHead, Measurement]],
        known: Collection[str],
        now: float,
    ) -> list[Event]:
        """Enter the behaviour of the heads `seen`, each with its unfiltered measurement.

        `known` are the ids that may yet come back.
        """
        scene, behaviours = observation
        events = self._meet(seen, known)
        people = self._in_view.values()
        period = min(MOMENT_S, scene.options.attention_dwell_s / 3)
        if now - self._looked_at >= period or not all(each.look in scene for each in people):
            self._update_looks(scene, now)
        for person in people:
            head, focus = person.head, person.focus
            gesture = person.gesture(now) if now > self._now else ""
            behaviours[head.id] = Behaviour(
                person.dwell.focus, focus.key, focus.probability, gesture
            )
            events += person.look_at(focus.key)
            if gesture:
                events.append(Event(head.id, gesture, head))
            if person.calibration:
                person.calibration.add(head, scene)
                if person.calibration.is_over(now):
                    self.offsets[head.id], person.calibration = person.calibration.offset(), None
        self._scene, self._now = scene, now
        return events

    def finish(self) -> list[Event]:
        """Everybody leaves."""
        return self._meet((), ())

    def calibrate(self, name: str | None, target: str) -> str:
        """Start to learn the offset of a face in view, by default the nearest; return its id."""
        if not self._in_view or self._scene is None:
            raise InputError("cannot calibrate: nobody is in view")
        if name is None:
            name = min(self._in_view, key=lambda each: self._in_view[each].head.range)
        if name not in self._in_view:
            in_view = ", ".join(self._in_view)
            raise InputError(f"cannot calibrate: no face {name!r:.80} is in view, only {in_view}")
        choices = [key for key in self._scene.all_keys() if key != f"face:{name}"]
        key = target if target in choices else f"target:{target}"
        if key not in choices:
            listed = ", ".join(choices)
            raise InputError(f"cannot calibrate: the target {target!r:.80} is none of {listed}")
        person = self._in_view[name]
        person.calibration = Calibration(key, self.offsets.get(name), self._now)
        person.calibration.add(person.head, self._scene)
        return name

    def _meet(
        self, seen: Sequence[tuple[TrackedHead, Measurement]], known: Collection[str]
    ) -> list[Event]:
        arrivals, in_view = [], {}
        for head, found in seen:
            person = self._people.get(head.id)
            if person is None:
                person = self._people[head.id] = _Person(head, found)
                arrivals.append(Event(head.id, APPEARED, head))
            person.head, person.found = head, found
            in_view[head.id] = person
        self._in_view = in_view
        departures = []
        if len(in_view) < len(self._people):
            for name, person in list(self._people.items()):
                if name not in in_view and person.look:
                    departures += person.look_at("")
                    person.dwell, person.gestures = Dwell(), None
                if name not in known:
                    self.offsets.pop(name, None)
                    departures.append(Event(name, LEFT, self._people.pop(name).head))
        return departures + arrivals

    def _update_looks(self, scene: Scene, now: float) -> None:
        self._looked_at, self._periods = now, self._periods + 1
        everybody = self._periods % _RESTING_PERIODS == 0
        due = [p for p in self._in_view.values() if everybody or not p.is_resting(scene)]
        watchers = defaultdict(list)
        for name, person in self._in_view.items():
            watchers[person.look].append(f"face:{name}")
        shortlists = scene.shortlists([person.head for person in due])
        for person, keys in zip(due, shortlists, strict=True):
            person.update_look(scene, keys, watchers[f"face:{person.head.id}"], now)
