"""`rangescope train mitree`"""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from rangescope.files import atomic_write, check_writable
from rangescope.models.mitree.config import IMAGE, RASTERS, Tokeniser
from rangescope.surveys.split import SpatialSplit
from rangescope.training.settings import MitreeSettings
from rangescope_app.cli import options
from rangescope_app.cli.options import say
from rangescope_app.cli.training import announced_resnet, checkpoint_for, reporter

_DEFAULT = MitreeSettings()


def mitree(
    surveys: Annotated[list[Path], typer.Argument(help="A SatBird folder, or observations files.")],
    out: Annotated[Path, typer.Option(help="The .safetensors file to write.")],
    inputs: options.InputsOption = None,
    season: options.SeasonOption = None,
    preset: Annotated[Literal["paper", "small", "tiny"], typer.Option(help="The transformer's size.")] = "paper",
    image_tokeniser: Annotated[Tokeniser, typer.Option(help="patch is a plain patch embedding.")] = "resnet",
    resnet_weights: options.ResnetOption = "download",
    freeze_resnet: Annotated[bool, typer.Option(help="Much faster, and safer with few sites.")] = False,
    leave_out: Annotated[list[str] | None, typer.Option(help="image, soil, climate or ecoregion.")] = None,
    ecoregion_level: Literal["I", "II", "III", "IV"] = "III",
    epochs: int = _DEFAULT.epochs,
    batch_size: int = _DEFAULT.batch_size,
    learning_rate: float = _DEFAULT.learning_rate,
    schedule: Annotated[Literal["plateau", "linear"], typer.Option(help="How the rate falls.")] = "plateau",
    weight_decay: float = _DEFAULT.weight_decay,
    dropout: float = _DEFAULT.dropout,
    input_dropout: Annotated[float, typer.Option(help="The chance of blanking an input.")] = _DEFAULT.input_dropout,
    held_out: Annotated[float, typer.Option(help="The share of blocks kept back for `evaluate`.")] = 0.2,
    block_degrees: options.BlockOption = 1.0,
    seed: options.SeedOption = _DEFAULT.seed,
    resume: options.ResumeOption = False,
    overwrite: options.OverwriteOption = False,
    device: options.DeviceOption = "auto",
) -> None:
    """Train a MiTREE for one season, from imagery, soil, climate and ecoregions."""
    settings = MitreeSettings(
        preset=preset,
        image_tokeniser=image_tokeniser,
        freeze_resnet=freeze_resnet,
        leave_out=tuple(leave_out or ()),
        ecoregion_level=ecoregion_level,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        schedule=schedule,
        weight_decay=weight_decay,
        dropout=dropout,
        input_dropout=input_dropout,
        seed=seed,
    )
    split, checkpoint = SpatialSplit(held_out, block_degrees, seed), checkpoint_for(out, resume, overwrite)
    beside = out.with_suffix(".toml")
    needs_pointer = inputs is not None and inputs.resolve() != beside.resolve()
    if needs_pointer:
        check_writable(beside, overwrite=overwrite)

    from rangescope.models.rasters.sources import Inputs
    from rangescope.models.storage import check_model_name, save_model
    from rangescope.surveys.sites import read_sites
    from rangescope.training.mitree import MitreeTraining

    check_model_name(out)
    wanted = [name for name in RASTERS if name not in settings.leave_out]
    source = Inputs(inputs, ecoregion_level, wanted) if inputs else None
    all_sites = [read_sites(path, split, source, season) for path in surveys]
    for sites in all_sites:
        say(sites.observations.report)
        say(
            f"  {len(sites.train):,} sites to train on, {len(sites.validation):,} to validate, "
            f"{len(sites.test):,} kept back, {sites.not_covered:,} not covered by the inputs"
        )
    uses_resnet = image_tokeniser == "resnet" and IMAGE in wanted and IMAGE in all_sites[0].shapes
    training = MitreeTraining(settings, all_sites, announced_resnet(resnet_weights) if uses_resnet else None, device)
    say(f"Training {len(training.species):,} species on {training.device.type}.")
    with reporter() as report:
        model = training.run(out.stem, checkpoint, resume, report)
    save_model(model, out, overwrite=overwrite)
    if source and needs_pointer and not all_sites[0].has_own_chips and source.path.resolve() != beside.resolve():
        with atomic_write(beside, overwrite=overwrite) as draft:
            draft.write_text(f"same_as = {json.dumps(str(source.path.resolve()), ensure_ascii=False)}\n", "utf-8")
    checkpoint.unlink(missing_ok=True)
    say(f"Wrote {out}.")
