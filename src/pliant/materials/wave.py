"""The travelling contraction of a muscle, and its thrust. It is element maths, for both solvers."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pliant.compute.algebra import Scalar, Vec3, select, total
from pliant.compute.angles import turn_sine
from pliant.compute.spectral import unit

# Noise is pairs of slow sines, given here in turns for each wavelength and for each beat. With
# these and the sizes below, the phase always advances along the body, so no crest folds in two.
_NOISES = (
    ((0.31, 0.293), (-0.53, 0.173)),  # Timing,
    ((0.13, -0.411), (0.23, 0.257)),  # skew,
    ((0.19, 0.379), (-0.37, -0.223)),  # depth,
    ((0.0, 0.109), (0.0, 0.191)),  # and the rate of the whole body's strokes.
)
_TIMING, _SKEW, _DEPTH, _RATE = 0.15, 0.15, 0.35, 0.4
_IDLE = 0.3  # Beats a second by which the noise of a wave that stands still drifts.


class Clock(NamedTuple):
    """Speed is summed frame by frame, so that keying it never makes the wave jump."""

    cycles: float = 0.0
    beats: float = 0.0

    def after(self, values: Mapping[str, Any], seconds: float) -> Clock:
        drift = sum(math.sin(2 * math.pi * rate * self.beats) for _, rate in _NOISES[3]) / 2
        cycles = seconds * values["wave_speed"] * (1 + _RATE * values["wave_noise"] * drift)
        return Clock(self.cycles + cycles, self.beats + abs(cycles) + seconds * _IDLE)


def wave_of(values: Mapping[str, Any], clock: Clock) -> list[float]:
    """What `wanted_length` reads. Whole turns are dropped, to keep float32's digits."""
    return [
        values["contraction"],
        1 / max(values["wavelength"], 1e-9) if values["wavelength"] else 0.0,
        (clock.cycles + values["wave_phase"]) % 1,
        0.25 * values["wave_bend"],
        1 / max(1 - values["wave_squareness"], 1e-4),
        values["wave_noise"],
        *(rate * clock.beats % 1 for pair in _NOISES[:3] for _, rate in pair),
    ]


WAVE_FIELDS = 12


def wanted_length(wave: Sequence[Scalar], station: Scalar, side: Scalar) -> Scalar:
    """As a share of the fibre's length at rest."""
    depth, crests, phase, bend, sharpness, noise, *offsets = wave
    place = crests * station
    timing, skew, deepening = (
        0.5
        * noise
        * total(turn_sine(k * place + offsets[2 * n + i]) for i, (k, _) in enumerate(pair))
        for n, pair in enumerate(_NOISES[:3])
    )
    phase = phase - place + bend * side + _TIMING * timing
    level = _pulse(phase + _SKEW * skew * _pulse(phase))
    level = np.minimum(np.maximum(0.5 + sharpness * (level - 0.5), 0.0), 1.0)
    return 1 - np.minimum(depth * (1 + _DEPTH * deepening), 0.9) * level


def _pulse(phase: Scalar) -> Scalar:
    """0 at whole cycles, and 1 between them."""
    sine = turn_sine(0.5 * phase)
    return sine * sine


def fibre_direction(along: Vec3, across: Vec3, cosine: Scalar, sine: Scalar) -> Vec3:
    """Of the pitch."""
    return unit(cosine * along + sine * across)


def thrust_gain(
    tet: list[Vec3], weights: Sequence[Scalar], v: Vec3, thrust: Scalar, top: Scalar, h: Scalar
) -> Vec3:
    """What a step adds to a node's velocity `v`. The fade is implicit, so it cannot overshoot."""
    heading = unit(total(w * (x - tet[0]) for w, x in zip(weights, tet[1:], strict=True)))
    room = (top - v.dot(heading)) / (top + h * thrust + 1e-20)
    return (h * thrust * select(top > 0, np.minimum(np.maximum(room, 0.0), 1.0), 1.0)) * heading
