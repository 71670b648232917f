"""Write assets/filler.npz, by which a summary knows blank screens and credits without loading an encoder."""

import numpy as np

from ddm_vtg.backbones import FIRST_SIGLIP, SIGLIP_2, load_backbone, unit
from ddm_vtg.files import assets_dir

FILLER = (
    *("a completely black image", "a blank white image", "an empty grey screen", "tv colour bars"),
    *("the end credits of a film, white text on a black background", "a list of names scrolling on black"),
    *("film credits: directed by, produced by, cast and crew", "a studio logo on a black background"),
)
OTHERS = (
    *("a dark street at night", "a person in a dark room", "a scene from a film", "a landscape"),
    *("a presentation slide", "a screenshot of a computer program", "a cartoon", "something in the sky"),
)


def main() -> None:
    vectors = {}
    for name in (FIRST_SIGLIP, SIGLIP_2):
        texts = load_backbone(name, "cpu").encode_texts([*FILLER, *OTHERS])
        sentences = unit(np.array([text.sentence for text in texts]))
        vectors[name.replace("/", " ")] = sentences.reshape(2, len(FILLER), -1).astype(np.float16)
    np.savez(assets_dir() / "filler.npz", allow_pickle=False, **vectors)


if __name__ == "__main__":
    main()
