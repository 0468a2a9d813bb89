#!/usr/bin/env python3
# /// script
# requires-python = ">=3.11"
# dependencies = ["pillow>=10"]
# ///
"""`scripts/script.py` describes an image as JSON, and can shrink or convert it.

```sh
python scripts/script.py photo.jpg
python scripts/script.py photo.jpg --fit 800 600 --output small.png
```

It needs `pillow`. `--fit` keeps the proportions, and the output's suffix chooses the format.
It never overwrites a file. Of an animation, it keeps the first frame.
"""

import argparse
import json
import sys
from pathlib import Path

from PIL import Image, ImageOps


def describe(path: Path) -> dict[str, object]:
    with Image.open(path) as image:
        width, height = ImageOps.exif_transpose(image).size
        return {
            "file": str(path),
            "format": image.format,
            "width": width,
            "height": height,
            "mode": image.mode,
        }


def convert(source: Path, target: Path, fit: tuple[int, int] | None) -> None:
    if target.exists():
        raise ValueError(f"{target} already exists")
    with Image.open(source) as original:
        image = ImageOps.exif_transpose(original)
    if fit:
        image.thumbnail(fit)
    is_jpeg = target.suffix.lower() in (".jpg", ".jpeg")
    if image.mode == "CMYK" or (is_jpeg and image.mode != "RGB"):
        white = Image.new("RGBA", image.size, "white")  # JPEG has no transparency
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    image.save(target)


def main() -> None:
    parser = argparse.ArgumentParser(description="Describe, shrink or convert an image.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--fit", type=int, nargs=2, metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--output", type=Path)
    args = parser.parse_args()

    if args.fit and (min(args.fit) < 1 or not args.output):
        parser.error("--fit needs a size above 0, and --output")
    if args.output:
        convert(args.file, args.output, args.fit)
    print(json.dumps(describe(args.output or args.file), indent=2, ensure_ascii=False))


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        sys.exit(f"error: {error}")
