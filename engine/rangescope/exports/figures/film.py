"""Pictures as a GIF or an MP4."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from PIL import Image

_EXACT_COLOURS = 24
_PALETTE_STEP = 3  # every third pixel each way is enough to choose colours by


def write_gif(path: Path, pictures: Iterable[Image.Image], fps: int, tags: Mapping[str, str]) -> None:
    """With one palette for the whole year, so that nothing flickers."""
    frames = list(pictures)
    samples = np.concatenate([np.asarray(frame)[::_PALETTE_STEP, ::_PALETTE_STEP] for frame in frames[::4]])
    # Flat colours are kept exactly. The rest of the palette is spread over all that occur, however seldom.
    colours, uses = np.unique(samples.reshape(-1, 3) @ (1, 1 << 8, 1 << 16), return_counts=True)
    by_use = colours[np.argsort(-uses)].astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3].copy()
    spread = Image.fromarray(by_use[None]).quantize(255 - _EXACT_COLOURS, Image.Quantize.MAXCOVERAGE)
    palette = Image.new("P", (1, 1))
    palette.putpalette([*by_use[:_EXACT_COLOURS].ravel().tolist(), *(spread.getpalette() or [])])
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    comment = "\n".join(f"{name}: {text}" for name, text in tags.items())
    first.save(path, save_all=True, append_images=rest, duration=10 * round(100 / fps), loop=0, comment=comment)


def write_mp4(path: Path, pictures: Iterable[Image.Image], fps: int, tags: Mapping[str, str]) -> None:
    """H.264 in the pixel format that slides and browsers play."""
    import av

    with av.open(str(path), "w", options={"movflags": "use_metadata_tags"}) as film:
        film.metadata.update(tags)
        stream = film.add_stream("libx264", rate=fps, options={"crf": "18", "preset": "veryfast"})
        assert isinstance(stream, av.VideoStream)
        stream.pix_fmt = "yuv420p"
        stream.codec_context.colorspace = 6  # BT.601, by which the frames are converted; players would guess BT.709
        for number, picture in enumerate(pictures):
            if not number:
                stream.width, stream.height = picture.size
            film.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(picture), format="rgb24")))
        film.mux(stream.encode())
