"""The range of people and of light that varied eyes are drawn from."""

from dataclasses import replace

import numpy as np

from irismask.data.rendered.anatomy import Lighting, Person, draw_person
from irismask.data.rendered.fields import Field, any_colour, mix, rgb

_SKIN_FROM_DARK_TO_FAIR = np.array(
    [
        (0.24, 0.16, 0.13),
        (0.45, 0.29, 0.21),
        (0.66, 0.46, 0.34),
        (0.8, 0.61, 0.49),
        (0.86, 0.68, 0.59),
        (0.92, 0.78, 0.72),
    ]
)
# Share of people, the colour at the limbus, and the colour at the pupil.
_IRISES = {
    "black": (0.25, (0.09, 0.065, 0.06), (0.1, 0.065, 0.055)),
    "dark brown": (0.22, (0.2, 0.12, 0.085), (0.2, 0.11, 0.07)),
    "brown": (0.13, (0.36, 0.22, 0.12), (0.33, 0.17, 0.08)),
    "hazel": (0.09, (0.35, 0.33, 0.22), (0.38, 0.23, 0.1)),
    "green": (0.08, (0.34, 0.41, 0.34), (0.43, 0.38, 0.21)),
    "blue": (0.13, (0.33, 0.45, 0.58), (0.44, 0.5, 0.55)),
    "grey": (0.1, (0.41, 0.45, 0.49), (0.45, 0.42, 0.36)),
}


def draw_varied_person(rng: np.random.Generator, in_colour: bool) -> Person:
    plain = draw_person(rng)
    monolid, made_up = rng.random() < 0.25, rng.random() < 0.3
    person = replace(
        plain,
        iris_pattern=np.maximum(plain.iris_pattern, 0.1) ** rng.uniform(0.3, 1.6),
        half_width=rng.uniform(1.9, 2.6),
        openness=rng.uniform(0.6, 0.95) if monolid else rng.uniform(0.78, 1.15),
        lash_count=int(rng.integers(30, 130)),
        lash_length=rng.uniform(0.45, 0.95) if made_up else rng.uniform(0.2, 0.65),
        lash_weight=rng.uniform(1.3, 2.8) if made_up else rng.uniform(0.5, 1.5),
        lash_haze=max(0, rng.uniform(-0.3, 2 if in_colour else 1)),
        limbal_ring=max(0, rng.uniform(-0.2, 0.6 if in_colour else 0.25)),
        limbus_softness=rng.uniform(0.06, 0.17 if in_colour else 0.26),
        veins=int(rng.integers(1, 20)),
        crease=rng.uniform(0, 0.4) if monolid else rng.uniform(0.6, 2.2),
        eyeliner=rng.uniform(0.08, 0.28) if made_up else max(0, rng.uniform(-0.04, 0.12)),
    )
    return _in_colour(rng, person, made_up) if in_colour else _in_infrared(rng, person, made_up)


def draw_lighting(rng: np.random.Generator, person: Person) -> Lighting:
    in_colour = person.channels > 1
    iris = float(np.mean(person.iris))
    pupil = rgb([min(rng.uniform(0.01, 0.12), iris * rng.uniform(0.2, 0.8))])
    if in_colour and rng.random() < 0.04:  # Red eye.
        pupil = rng.uniform(0.3, 0.8) * rgb([1, 0.25, 0.25])
    elif not in_colour and rng.random() < 0.14:  # A lamp on the camera's axis lights the retina.
        pupil = rgb([iris + rng.uniform(0.15, 0.7)])
    return Lighting(
        pupil=pupil,
        lid_shadow=rng.uniform(0.15, 0.55 if in_colour else 0.3),
        socket_shadow=0.02 + rng.random() ** 1.6 * (0.65 if in_colour else 0.4),
        lid_softness=0.1 * rng.random() ** 2,
        lamps=rng.random() < (0.3 if in_colour else 0.92),
        windows=int(rng.integers(1, 5)) if rng.random() < (0.75 if in_colour else 0.15) else 0,
        caustic=complex(rng.normal(0, 0.25), rng.uniform(0, 0.6)) * (1 if in_colour else 0.4),
    )


def _in_colour(rng: np.random.Generator, person: Person, made_up: bool) -> Person:
    def about(colour: Field, spread: float) -> Field:
        return colour * rgb(np.exp(rng.normal(0, spread, 3)))

    tones = _SKIN_FROM_DARK_TO_FAIR
    fairness = rng.random()
    skin = rgb([np.interp(fairness, np.linspace(0, 1, len(tones)), channel) for channel in tones.T])
    irises = list(_IRISES.values())
    _, outer, inner = irises[rng.choice(len(irises), p=[share for share, _, _ in irises])]
    white = rng.uniform(0.62, 1.08) * (0.8 + 0.2 * fairness)
    brightness = white * rng.uniform(0.65, 1.4)
    socket = rgb([1, 0.95, 0.97]) * rng.uniform(0.65, 1)
    return replace(
        person,
        skin=about(skin, 0.025),
        # The skin around the eye lends the sclera some of its colour.
        sclera=white * about(mix(rgb([0.97, 0.98, 1]), skin / skin.max(), rng.uniform(0, 0.55)), 0.015),
        iris=brightness * about(rgb(outer), 0.05),
        inner_iris=brightness * about(rgb(inner), 0.05),
        flesh=mix(1, rgb([1.05, 0.72, 0.74]), rng.uniform(0.4, 1.1)),
        eyeshadow=any_colour(rng, 3, 0.35, 1.1) if made_up and rng.random() < 0.7 else socket,
    )


def _in_infrared(rng: np.random.Generator, person: Person, made_up: bool) -> Person:
    skin = rng.uniform(0.42, 0.85)
    sclera = skin * rng.uniform(0.75, 1.3)
    iris = sclera * rng.uniform(0.28, 0.8)
    return replace(
        person,
        skin=skin,
        sclera=sclera,
        iris=iris,
        inner_iris=iris * rng.uniform(0.8, 1.25),
        eyeshadow=rng.uniform(0.55 if made_up else 0.8, 1.05),
    )
