"""Learning birds' finer preferences from the open surveys, as a function of their traits."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from starter import BBS_TEST_BLOCKS
from starter_teacher import Teacher, floored
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from rangescope.geo.footprints import Footprints
from rangescope.habitat import term
from rangescope.habitat.birds import Birds
from rangescope.habitat.habits import Habits, Strengths
from rangescope.habitat.local import LocalHabitat
from rangescope.habitat.sites import Sites
from rangescope.species import SpeciesList
from rangescope.surveys.reading import read_observations
from rangescope.surveys.scoring import MIN_SITES
from rangescope.training import rates

# Each survey with the side, in kilometres, of the ground that one of its sites covers.
SURVEYS = {
    "bbs_2001_2015": 25,
    "bbs_2003_2009": 25,
    "neon": 0,
    "open/finland_atlas": 10,
    "open/atlantic_forest": 0,
}
_CONTINENTS = (("bbs_2001_2015", "bbs_2003_2009", "neon"), ("open/finland_atlas",), ("open/atlantic_forest",))
_BLOCK_DEGREES = 3
_SCORED_BLOCK_DEGREES = 5
_STEPS = 90
_PENALTY = 0.03
_SITE_PENALTY = 0.02
_KEPT_SHARE = 0.35  # of what is learned; more scores worse in regions and continents that are held out


@dataclass(frozen=True)
class Survey:
    name: str
    sites: Sites
    lat: np.ndarray
    lon: np.ndarray
    week: int
    birds: Tensor
    rates: Tensor  # [sites, birds]
    regional: Tensor  # the same: the teacher's log-odds, which no survey has taught

    def blocks(self, degrees: float) -> Tensor:
        """The number of each site's block of the map."""
        corners = np.stack([self.lat // degrees, self.lon // (1.3 * degrees)])
        return torch.from_numpy(np.unique(corners, axis=1, return_inverse=True)[1].ravel())

    def only(self, rows: np.ndarray) -> "Survey":
        by_site = ("sites", "lat", "lon", "rates", "regional")
        return replace(self, **{name: getattr(self, name)[rows] for name in by_site})


def read_survey(data: Path, name: str, birds: SpeciesList, local: LocalHabitat, teacher: Teacher) -> Survey:
    seen = read_observations(data / "surveys" / f"{name}.parquet")
    if name.startswith("bbs"):
        seen = seen.where(~BBS_TEST_BLOCKS.held_out(seen.lat, seen.lon))
    table = seen.table(np.arange(len(seen)))
    ours = [birds.match(one.scientific_name, one.common_name) for one in seen.species]
    theirs = [teacher.species.match(one.scientific_name, one.common_name) for one in seen.species]
    kept = [n for n in range(len(ours)) if None not in (ours[n], theirs[n]) and (table[:, n] > 0).sum() >= MIN_SITES]
    weeks = seen.week(np.array([0]), np.arange(seen.week_count[0])) - 1
    regional = []
    for rows in np.array_split(np.arange(len(seen)), len(seen) // 64):
        reports = teacher.reports(seen.lat[rows], seen.lon[rows], torch.tensor([n for n in theirs if n is not None]))
        regional.append(rates.reporting_rates(reports, floored(rates.effort_of(reports)))[weeks].mean(dim=0))
    positions = np.cumsum([n is not None for n in theirs])[kept] - 1
    return Survey(
        name,
        local.measure(Footprints.at(seen.lat, seen.lon, SURVEYS[name])),
        seen.lat,
        seen.lon,
        int(weeks[len(weeks) // 2]) + 1,
        torch.tensor([ours[n] for n in kept]),
        torch.from_numpy(table[:, kept]),
        torch.cat(regional)[:, positions].logit(1e-5),
    )


def local_term(survey: Survey, habits: Habits, strengths: Strengths) -> Tensor:
    return term.log_odds(survey.sites, Birds.of(habits[survey.birds]), strengths, np.array([[survey.week]]))[0]


def learn_preferences(surveys: list[Survey], habits: Habits, traits: Tensor, strengths: Strengths) -> Tensor:
    """[birds, finer features]: the mean of a linear model of each bird's own traits, and a small network of all.

    The last traits describe a bird's range. They help near a survey, and the linear model carries better elsewhere.
    """
    torch.manual_seed(0)
    count = habits.preferences.shape[1]
    own_traits = traits[:, :-count]
    linear = nn.Sequential(nn.Linear(own_traits.shape[1], count))
    network = nn.Sequential(nn.Dropout(0.1), nn.Linear(traits.shape[1], 48), nn.GELU(), nn.Linear(48, count))
    fits = [
        _fit(model, inputs, surveys, habits, strengths) for model, inputs in ((linear, own_traits), (network, traits))
    ]
    return _KEPT_SHARE * torch.stack(fits).mean(dim=0)


def _fit(model: nn.Sequential, traits: Tensor, surveys: list[Survey], habits: Habits, strengths: Strengths) -> Tensor:
    """Only differences within a block of the map teach it. The regional model answers for the rest."""
    for parameter in model[-1].parameters():
        nn.init.zeros_(parameter)
    lessons = [_Lesson(survey, habits, strengths) for survey in surveys]
    spread = torch.cat([lesson.features for lesson in lessons]).std(dim=0).clamp(min=0.08)
    groups = [{"params": model.parameters()}, {"params": nn.ModuleList(lessons).parameters(), "lr": 0.05}]
    optimiser = torch.optim.Adam(groups, lr=0.01)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        for survey, lesson in zip(surveys, lessons, strict=True):
            standardised = 0.1 * model(traits[survey.birds])
            (lesson(standardised / spread) + _PENALTY * standardised.square().sum(dim=1).mean()).backward()
        optimiser.step()
    with torch.no_grad():
        return 0.1 * model.eval()(traits) / spread


class _Lesson(nn.Module):
    """One survey's loss. A bird's mean in each block absorbs its detectability, and a site's offset the effort."""

    def __init__(self, survey: Survey, habits: Habits, strengths: Strengths) -> None:
        super().__init__()
        blocks = survey.blocks(_BLOCK_DEGREES)

        def block_means(values: Tensor) -> Tensor:
            totals = torch.zeros(int(blocks.max()) + 1, values.shape[1]).index_add_(0, blocks, values)
            return (totals / torch.bincount(blocks).unsqueeze(1))[blocks]

        features = term.finer_contrast(survey.sites, strengths)
        labelled = local_term(survey, habits, strengths)
        mean_rates = block_means(survey.rates)
        self.features = features - block_means(features)
        self._rates = survey.rates
        self._regional = survey.regional - block_means(survey.regional)
        self._known = mean_rates.logit(0.01) + labelled - block_means(labelled)
        self._varies = ((mean_rates > 0.01) & (mean_rates < 0.99)).float()
        self._slope = nn.Parameter(torch.ones(()))
        self._effort = nn.Parameter(torch.zeros(len(blocks), 1))

    def forward(self, preferences: Tensor) -> Tensor:
        logits = self._known + self._slope * self._regional + self.features @ preferences.T + self._effort
        loss = binary_cross_entropy_with_logits(logits, self._rates, self._varies, reduction="sum") / self._varies.sum()
        return loss + _SITE_PENALTY * self._effort.square().mean()


def local_auc(survey: Survey, log_odds: Tensor | float) -> float:
    """The mean over birds of the chance that a presence outranks an absence in the same block."""
    blocks = survey.blocks(_SCORED_BLOCK_DEGREES)
    won = pairs = torch.zeros(len(survey.birds))
    for block in blocks.unique():
        present = (survey.rates[blocks == block] > 0).float()
        ranks = (survey.regional + log_odds)[blocks == block].argsort(dim=0).argsort(dim=0)
        found = present.sum(dim=0)
        won = won + ((ranks * present).sum(dim=0) - found * (found - 1) / 2) / len(present)
        pairs = pairs + found * (len(present) - found) / len(present)
    return (won / pairs)[pairs > 3].mean().item()


def validate(surveys: list[Survey], habits: Habits, traits: Tensor, strengths: Strengths) -> None:
    """Print each survey's local AUC, with its continent held out of the fit, and with half of its regions held out."""

    def learned_from(some: list[Survey]) -> Habits:
        return replace(habits, preferences=learn_preferences(some, habits, traits, strengths))

    def in_first_half(survey: Survey) -> np.ndarray:
        """Alternate strips: 12 degrees of longitude in North America, and a quarter of the latitudes elsewhere."""
        lat = survey.lat
        strips = survey.lon // 12 if survey.name in _CONTINENTS[0] else (lat - lat.min()) // (np.ptp(lat) / 3.99)
        return strips % 2 == 0

    halves = [
        learned_from([one.only(np.flatnonzero(in_first_half(one) != half)) for one in surveys]) for half in (1, 0)
    ]
    for continent in _CONTINENTS:
        from_abroad = learned_from([one for one in surveys if one.name not in continent])
        for survey in (one for one in surveys if one.name in continent):
            by_halves = (local_term(survey, half, strengths) for half in halves)
            terms = {
                "regional alone": 0.0,
                "with labels": local_term(survey, habits, strengths),
                "continent held out": local_term(survey, from_abroad, strengths),
                "regions held out": torch.where(torch.from_numpy(in_first_half(survey)).unsqueeze(1), *by_halves),
            }
            print(survey.name, *(f"{name} {local_auc(survey, one):.3f}" for name, one in terms.items()), sep=", ")
