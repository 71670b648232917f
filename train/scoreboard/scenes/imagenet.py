"""ImageNet's photos, each of one named thing. They teach many names, and are only trained on."""

from pathlib import Path

from .scene import Scene, always, photo


def photos(data: Path) -> list[Scene]:
    scenes = []
    for folder, numbers in (("imagenet", 1), ("imagen", 2)):  # A file's name begins with so many numbers.
        for path in sorted((data / "photos" / folder).iterdir()):
            thing = " ".join(path.stem.split("_")[numbers:]).partition(" or ")[0].lower()
            scenes.append(Scene(f"{folder}/{path.stem}", photo(path), shows={thing: always()}))
    return scenes
