"""Training a geomodel from a teacher, beside a plain eager FP32 loop on the same network and teacher."""

from itertools import count

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

import rangescope
from benchmarks import peers
from benchmarks.timing import gigabytes, heading, interleaved, peak_memory, row
from rangescope.models.geomodel.network import Geomodel
from rangescope.training import loop
from rangescope.training.environment import read_environment
from rangescope.training.geomodel import GeomodelTraining
from rangescope.training.settings import GeomodelSettings
from rangescope.training.teachers import Teacher

STEPS = 4
CASES = {
    "the default: with a habitat head": GeomodelSettings(),
    "batches of 512": GeomodelSettings(batch_size=512),
    "release size, no habitat head": GeomodelSettings(model_scale=0.75, habitat_head=False),
}


def ours(teacher, settings):
    task = GeomodelTraining(settings, read_environment(), [Teacher(teacher._model)], device=teacher.device)
    optimisers = task.optimisers()
    seeds = count()
    return task, lambda: [loop.take_step(task, optimisers, np.random.default_rng(next(seeds))) for _ in range(STEPS)]


def plain(teacher, task):
    """Every species at every point, as upstream trains. Its points and environment are made beforehand, for free."""
    network = Geomodel(task.config)
    teaching = peers.plain_network(teacher)
    size = task.settings.batch_size
    optimiser = torch.optim.AdamW(network.parameters())
    environment = torch.randn(size, task.config.n_features)
    points = torch.rand(size) * 140 - 70, torch.rand(size) * 360 - 180, torch.randint(1, 49, (size,)).float()

    def step():
        targets = teaching(*points).logits.sigmoid()
        latents = network.latents(network.embed(*points))
        heads = network.read_out(latents)
        loss = binary_cross_entropy_with_logits(heads.logits, targets) + mse_loss(latents.environment, environment)
        if heads.habitat_logits is not None:
            loss = loss + binary_cross_entropy_with_logits(heads.habitat_logits, targets)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()

    return lambda: [step() for _ in range(STEPS)]


def alone(source, settings):
    ours(rangescope.load(source, "cpu"), settings)[1]()


def main(source):
    heading("Training", "Samples a second", "Plain loop", "Ratio", "Peak memory")
    teacher = rangescope.load(source, "cpu")
    for name, settings in CASES.items():
        task, work = ours(teacher, settings)
        quick, slow = (STEPS * settings.batch_size / time for time in interleaved(work, plain(teacher, task)))
        memory = gigabytes(peak_memory(alone, source, settings))
        row(name.capitalize(), f"{quick:,.0f}", f"{slow:,.0f}", f"{quick / slow:.1f}x", memory)
