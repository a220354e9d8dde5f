"""Cuts takes together into a reel, and labels the transitions that it makes."""

from dataclasses import dataclass, field

import joins
import numpy as np
import takes
from disturbances import DISTURBANCES
from pixels import BLACK, HEIGHT, WHITE, WIDTH, Array, Random, mix
from sources import IGNORE, Event, Film
from styles import Style

REEL_LENGTH = 384
# A jump is labelled as a cut only if the picture changes by this many levels, and this many times
# as much as in the steps around it. One of half that size may be invisible, and is ignored.
LEAST_JUMP, LEAST_JUMP_RATIO = 2.2, 2.5


@dataclass
class Clip:
    frames: Array
    events: list[Event] = field(default_factory=list)

    def append(self, frames: Array, events: list[Event]) -> None:
        """Adds frames, with events that count from the first of them."""
        self.events += [event.moved(len(self.frames)) for event in events]
        self.frames = np.concatenate([self.frames, frames])

    def remove_end(self, count: int) -> Array:
        self.frames, end = np.split(self.frames, [len(self.frames) - count])
        return end


def jump_at(frames: Array, frame: int, kind: str) -> list[Event]:
    near = frames[max(frame - 5, 0) : frame + 5, ..., 0]
    steps = list(np.abs(np.diff(near, axis=0)).mean(axis=(1, 2)))
    own = steps.pop(min(frame, 5) - 1)
    size = own / max(LEAST_JUMP, LEAST_JUMP_RATIO * max(steps))
    is_smooth = size < 0.5 and own < LEAST_JUMP
    return [] if is_smooth else [Event(frame, frame, kind if size > 1 else IGNORE)]


class Editor:
    """Cuts one reel together."""

    def __init__(self, rng: Random, films: list[Film], style: Style) -> None:
        self.rng, self.films, self.style = rng, films, style
        self.rate = rng.pick({25: 85, 50: 7, 60: 8})
        self.pace = rng.pick(style.paces)
        self.home = self.any_film()
        self.has_one_grade = rng.chance(0.6)
        self.grade_seed = int(rng.integers(2**32))
        self.card_share = rng.pick({0.02: 88, 0.5: 8, 1: 4})
        self.excerpt_share = 0.09
        self.card_style = rng.chance(0.45), rng.chance(0.3)
        self.recent: list[tuple[int, range]] = []

    def any_film(self) -> Film:
        weights = {i: len(film.shots()) ** 0.5 for i, film in enumerate(self.films)}
        return self.films[int(self.rng.pick(weights))]

    def frames_for(self, least: int, most: int) -> int:
        """Returns a length that is given at 25 frames a second."""
        return min(int(self.rng.count(least, most) * self.rate / 25), 110)

    def footage(self, times: Array, camera: str) -> Array:
        """Returns a take of a shot that was not used just before, or of a drawing."""
        rng = self.rng
        film = self.home if rng.chance(self.style.same_film) else self.any_film()
        shots = [shot for shot in film.shots() if (id(film), shot) not in self.recent]
        if shots and rng.chance(0.9):
            shot = rng.pick({shot: len(shot) ** 0.3 for shot in shots})
            self.recent = [*self.recent[-2:], (id(film), shot)]
            pictures = takes.real_pictures(rng, film, shot, times, rng.pick(self.style.speeds))
        else:
            pictures = [takes.drawing(rng)] * len(times)
        return takes.photograph(rng, pictures, times * 25 / self.rate, camera)

    def card(self, count: int) -> Array:
        is_coloured, has_border = self.card_style
        return takes.card(self.rng, count, self.rng.colour() if is_coloured else BLACK, has_border)

    def times(self, count: int, jumps: list[int]) -> Array:
        """Returns a take's times. They leap at the jumps, and may stutter or repeat."""
        rng, steps = self.rng, np.ones(count)
        if rng.chance(0.16):
            steps[rng.integers(count, size=rng.count(1, 4))] = rng.pick({2: 4, 3: 2, 4: 1})
        if rng.chance(0.08):
            first = rng.integers(count)
            steps[first : first + rng.count(3, 40)] = 0
        times = np.cumsum(steps)
        if rng.chance(0.08):
            hold = rng.pick({2: 5, 3: 3, 4: 2, 6: 1})
            times = times // hold * hold
        for jump in jumps:
            times[jump:] += rng.count(15, 300)
        return times

    def take(self, head: int, body: int, tail: int) -> Clip:
        """Returns a take whose events all lie in its body, clear of the transitions at its ends."""
        rng, count = self.rng, head + body + tail
        if rng.chance(self.card_share):
            return Clip(self.card(count))
        if self.style.moving_cards and rng.chance(self.style.moving_cards):
            picture = np.clip(self.card(1)[0] + [0, 128, 128], 0, 255).astype(np.uint8)
            return Clip(takes.photograph(rng, [picture] * count, np.arange(count) / 3, "drifting"))
        places = list(range(head + 8, head + body - 8, rng.count(12, 50)))[rng.integers(2) :]
        has_jumps = bool(places) and rng.chance(self.style.jumps)
        times = self.times(count, places if has_jumps else [])
        camera = rng.pick(
            {"fixed": 8, "handheld": 2, "drifting": 1} if has_jumps else self.style.cameras
        )
        if rng.chance(0.5 if has_jumps else 0.15):
            scene = self.footage(times * rng.chance(0.35), camera)
            frames = takes.with_figure(rng, scene, self.footage(times, "fixed"), times)
        elif not has_jumps and rng.chance(self.style.lively_figures):
            frames = self.footage(times, camera)
            for _ in range(rng.count(1, 2)):
                frames = takes.with_figure(
                    rng, frames, self.footage(times, "drifting"), times, is_lively=True
                )
        else:
            frames = self.footage(times, camera)
        if not has_jumps and rng.chance(0.08):
            frames = takes.with_passer_by(rng, frames, self.footage(times[:1], "fixed"), times)
        if not has_jumps and rng.chance(0.03):
            frames = takes.spotlit(rng, frames, times)
        clip = Clip(takes.graded(Random(self.grade_seed) if self.has_one_grade else rng, frames))
        if has_jumps:
            clip.events = [e for place in places for e in jump_at(clip.frames, place, "jump cut")]
        elif places and body >= 30 and rng.chance(0.2):
            self.interrupt(clip, int(rng.choice(places)), head + body - 4)
        elif count >= 16 and rng.chance(self.style.disturbances):
            rng.pick(DISTURBANCES)(rng, clip.frames)
            np.clip(clip.frames[..., 0], 16, 240, out=clip.frames[..., 0])
        return clip

    def interrupt(self, clip: Clip, frame: int, limit: int) -> None:
        """Puts in a short insert, a change of tint, or a cut to a closer view."""
        rng, frames = self.rng, clip.frames
        kind = rng.pick({"insert": 6, "tint": 2, "closer": 3})
        if kind == "insert":
            end = min(frame + rng.count(3, 10), limit)
            times = np.arange(end - frame, dtype=float)
            frames[frame:end] = (
                self.card(len(times)) if rng.chance(0.3) else self.footage(times, "fixed")
            )
            kind = kind if frames[frame, ..., 0].std() > 4 else IGNORE
            clip.events += [Event(frame, frame, kind), Event(end, end, kind)]
        elif kind == "tint":
            tint, angle = rng.normal(0, 15, 2), rng.uniform(0, 2 * np.pi)
            frames[..., 1:] = tint
            frames[frame:, ..., 1:] += rng.uniform(25, 90) * np.array(
                [np.cos(angle), np.sin(angle)]
            )
            clip.events.append(Event(frame, frame, kind))
        else:
            part = frames[frame:] if rng.chance(0.5) else frames[:frame]
            takes.magnify(rng, part)
            clip.events += jump_at(frames, frame, kind)

    def excerpt(self) -> Clip:
        """Returns a stretch of a film with its own transitions."""
        rng, film = self.rng, self.any_film()
        count = min(int(rng.integers(80, REEL_LENGTH)), len(film.frames))
        first = int(rng.integers(len(film.frames) - count + 1))
        pictures = list(film.frames[first : first + count])
        camera = rng.pick({"fixed": 4, "handheld": 1})
        clip = Clip(takes.graded(rng, takes.photograph(rng, pictures, np.arange(count), camera)))
        for start, last, kind in (event.moved(-first) for event in film.events):
            if start < count and last > 0:
                is_whole = start > 3 and last < count - 3
                clip.events.append(
                    Event(max(start, 0), min(last, count - 1), kind if is_whole else IGNORE)
                )
        return clip

    def plan_join(self) -> tuple[str, int, int]:
        """Returns a kind of join, and the frames that it needs of the old take and the new."""
        kind = (
            "cut"
            if self.pace == "montage" and self.rng.chance(0.9)
            else self.rng.pick(self.style.joins)
        )
        if kind == "fade":
            out = self.frames_for(3, 45)
            both = [(out, out), (out, self.frames_for(3, 45)), (out + 3, 0), (0, out + 3)]
            return kind, *both[self.rng.pick({0: 4, 1: 4, 2: 1, 3: 1})]
        lengths = {
            "mixed cut": self.rng.pick({1: 3, 2: 1}),
            "wipe": self.frames_for(5, 45),
            "push": self.frames_for(6, 25),
        }
        lengths["dissolve"] = self.frames_for(
            *self.rng.pick({(3, 10): 3, (10, 40): 6, (40, 80): 1})
        )
        return kind, lengths.get(kind, 0), lengths.get(kind, 0)

    def fade(self, reel: Clip, old: Array, new: Array) -> None:
        """Fades or wipes to a blank and from it. Where a side has no frames, it is a cut."""
        rng = self.rng
        blank = [BLACK, WHITE, rng.colour()][rng.pick({0: 15, 1: 4, 2: 1})]
        hold = rng.pick({0: 4, self.frames_for(1, 16): 5, self.frames_for(34, 60): 1})
        is_iris = rng.chance(0.1)
        down, up = (
            joins.wipe(rng, side, blank) if is_iris else joins.fade_out(rng, side, blank)
            for side in (old, new[::-1])
        )
        rise, end = len(old) + hold, len(old) + hold + len(new)
        kind = "wipe" if is_iris else "fade"
        events = [Event(0, end - 1, kind)]
        if hold > self.rate:
            events = [Event(0, len(old) - 1, kind) if len(old) else Event(0, 0, "cut")]
            events += [Event(rise, end - 1, kind) if len(new) else Event(rise, rise, "cut")]
        elif hold < 2 and not (len(old) and len(new)):
            cut = rise if len(old) else 0
            events = [Event(0, end - 1, IGNORE), Event(cut, cut, "cut beside a fade")]
        reel.append(
            np.concatenate([down, np.tile(blank, (hold, HEIGHT, WIDTH, 1)), up[::-1]]), events
        )

    def join(self, reel: Clip, kind: str, old: Array, new: Array) -> None:
        rng, last = self.rng, len(new) - 1
        if kind == "fade":
            self.fade(reel, old, new)
        elif kind == "splice":
            count = rng.count(1, 5)
            blank = np.tile(BLACK if rng.chance(0.6) else WHITE, (count, HEIGHT, WIDTH, 1))
            reel.append(blank, [Event(0, count - 1, IGNORE), Event(count, count, kind)])
        elif kind == "mixed cut":
            shares = np.array([rng.uniform(0.25, 0.75)] if last == 0 else [0.33, 0.67])
            cut = int((shares < 0.5).sum())
            reel.append(mix(old, new, shares[:, None, None]), [Event(cut, cut, kind)])
        elif kind == "cut":
            reel.append(new, [Event(0, 0, kind)])
        else:
            make = {"dissolve": joins.dissolve, "wipe": joins.wipe, "push": joins.push}[kind]
            reel.append(make(rng, old, new), [Event(0, last, "wipe" if kind == "push" else kind)])

    def edit(self) -> Clip:
        rng, reel = self.rng, Clip(np.empty((0, HEIGHT, WIDTH, 3), np.float32))
        kind, tail, head = "cut", 0, 0
        lengths = {"montage": (3, 24), "usual": (12, 110), "slow": (60, 250)}[self.pace]
        while len(reel.frames) - tail < REEL_LENGTH:
            following = self.plan_join()
            if kind == "cut" and self.rate == 25 and rng.chance(self.excerpt_share):
                clip, following = self.excerpt(), ("cut", 0, 0)
            else:
                least = 0 if kind == following[0] == "cut" else 10
                clip = self.take(head, max(rng.count(*lengths), least), following[1])
            if len(reel.frames):
                self.join(reel, kind, reel.remove_end(tail), clip.frames[:head])
            reel.append(clip.frames[head:], [event.moved(-head) for event in clip.events])
            kind, tail, head = following
        return reel
