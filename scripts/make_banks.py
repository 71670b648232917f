"""Write the sentences' vectors that are used without loading an encoder.

A summary knows blank screens and credits by assets/sights.npz, and the page suggests from it.
"""

from typing import Any

import numpy as np

from ddm_vtg.backbones import SIGLIP_2, load_backbone, unit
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
SIGHTS = """
a dog, a cat, a bird, a horse, a cow, sheep in a field, a rabbit, a fish swimming, a monkey, a lion,
an elephant, a bear, a deer, a duck on the water, a chicken, a squirrel, a parrot, a butterfly, an insect,
a spider, a snake, a turtle, a dolphin, a penguin, a pig, a goat, a giraffe, a frog,
a car, a red car, a white car, a car on a road, inside a car, a truck, a bus, a train, a motorbike,
someone riding a bicycle, a boat, a ship, a plane, a helicopter, a rocket, a tractor, traffic on a motorway,
a car race, a car park, an engine,
a man talking to the camera, a woman talking to the camera, a man in a suit, a news reader, an interview,
a speaker on a stage, a crowd, an audience, a baby, a child playing, a group of children, an old man,
an old woman, a close-up of a face, someone smiling, a couple kissing, people hugging, a bride, a wedding,
a party, a birthday cake, a meeting round a table, a classroom, a police officer, soldiers, a doctor,
a person in a room, a person walking, a person running, a person sitting on a chair, someone lying in bed,
someone on the phone, someone reading, someone writing, someone drawing, someone typing,
someone putting on make-up, someone doing their hair, a model on a catwalk, a hand holding something,
a person in a hat, a person in glasses,
someone singing, someone playing the guitar, someone playing the piano, a drummer, a band on stage,
an orchestra, people dancing, a football match, a basketball game, a tennis match, a baseball game,
table tennis, golf, a boxing match, wrestling, someone swimming, someone surfing, someone skiing,
someone skateboarding, someone climbing, a gym, yoga, gymnastics, athletes on a track, a stadium,
someone fishing, people hiking,
someone cooking, chopping vegetables, a frying pan, a pot on the stove, mixing in a bowl, a plate of food,
a pizza, a cake, bread, fruit, meat on a grill, a salad, someone eating, someone drinking, a cup of coffee,
bottles, pouring a drink, a restaurant, a market, a shop,
a kitchen, a living room, a bedroom, a bathroom, an office, a corridor, a staircase, a door, a window,
a workshop, a factory, a warehouse, a building site, a church, a museum, an airport, a railway station,
a swimming pool, a playground, a garden, a house, a tall building, a city skyline, a city at night,
a city street, a bridge, a castle, a village, a farm, a tent, a view from the air,
a beach, waves on the sea, a lake, a river, a stream, a waterfall, a forest, a tree, a meadow, flowers,
mountains, snow, a desert, a cave, rocks, clouds in the sky, a sunset, the moon, stars at night, rain,
a storm, fire, smoke, an explosion, fireworks, under water, a planet in space, a country road,
a title card, a chart, a diagram, a map, a computer screen, a web page, program code, a spreadsheet,
a whiteboard, a laptop, a phone, a camera, a television, a book, folding paper, a painting, a toy, a doll,
a robot, a machine, tools, a flag, a clock, candles, balloons, money, shoes, a dress, a box,
a cartoon character, a cartoon animal, a video game,
"""


def main() -> None:
    encoder, name = load_backbone(SIGLIP_2, "cpu"), SIGLIP_2.replace("/", " ")
    sights = [sight.strip() for sight in SIGHTS.split(",")[:-1]]
    bank: dict[str, Any] = {"sights": np.array(sights)}
    for key, texts in {name: sights, f"filler {name}": FILLER, f"others {name}": OTHERS}.items():
        bank[key] = unit(np.array([text.sentence for text in encoder.encode_texts(texts)])).astype(np.float16)
    np.savez_compressed(assets_dir() / "sights.npz", **bank)


if __name__ == "__main__":
    main()
