"""The simulated cohort, drawn from a table of profiles."""

import tomllib

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import SHIPPED, parse_definition
from reliability.errors import InputError
from reliability.paths import DATA

PROFILES = DATA / "simulation.toml"
SEED = 1972


def simulate(size: int = 2000, seed: int = SEED) -> Cohort:
    """Draw `size` patients. The profile table says how; the defaults give the shipped table."""
    profiles = tomllib.loads(PROFILES.read_text(encoding="utf-8"))
    definition = parse_definition((SHIPPED / f"{profiles['cohort']}.toml").read_bytes())
    if size < 100:
        raise InputError("A simulated cohort needs at least 100 patients, so that each diagnosis has a few.")
    random = np.random.default_rng(seed)
    shares = np.array(profiles["percent"]) / 100
    outcome = random.permutation(np.searchsorted(np.cumsum(shares), (np.arange(size) + 0.5) / size))
    mimicked = random.choice(len(shares), size, p=shares)
    atypicality = random.beta(**profiles["atypicality"], size=size)
    severity = random.standard_normal(size)
    values = np.empty((size, len(definition.fields)))
    for column, field in enumerate(definition.fields):
        profile = profiles["findings"][field.name]
        source = np.where(random.random(size) < atypicality, mimicked, outcome)
        if field.limits:
            mean, spread = np.array([profile["mean"], profile["sd"]])[:, source]
            drawn = mean + spread * random.standard_normal(size) + profile.get("severity", 0) * severity
            values[:, column] = np.clip(drawn.round(profile["decimals"]), *field.limits)
            continue
        rest = 100 - np.sum([profile[level] for level in field.levels if level in profile], axis=0)
        percent = np.array([profile.get(level, rest) for level in field.levels]).T
        tilt = np.array([profile.get("severity", {}).get(level, 0) for level in field.levels])
        values[:, column] = _draw(percent[source] * np.exp(np.outer(severity, tilt)), random)
        if follows := profile.get("follows"):
            copies = random.random(size) < follows["percent"] / 100
            values[copies, column] = values[copies, definition.index(follows["finding"])]
    return Cohort(definition, values, outcome, np.arange(2, size + 2))


def _draw(weights: Floats, random: np.random.Generator) -> Ints:
    cumulative = weights.cumsum(axis=1)
    return (cumulative < random.random((len(weights), 1)) * cumulative[:, -1:]).sum(axis=1)
