"""Makes the documents that the libraries work on. They are the same every time."""

import json
import random
from typing import Callable

WORDS = "alpha bravo charlie delta echo foxtrot golf hotel india juliett kilo lima mike november".split()


def sentence(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(WORDS, k=words))


def records(chance: random.Random) -> list[dict[str, object]]:
    return [
        {
            "id": index,
            "name": sentence(chance, 3),
            "price": round(chance.uniform(1, 900), 2),
            "tags": chance.choices(WORDS, k=4),
            "address": {"street": sentence(chance, 4), "floor": chance.randrange(30), "lift": index % 2 == 0},
        }
        for index in range(1500)
    ]


def json_text(chance: random.Random) -> str:
    return json.dumps(records(chance), indent=1)


def csv_text(chance: random.Random) -> str:
    rows = (
        f'{row["id"]},{row["name"]},{row["price"]},"{sentence(chance, 5)}, too"' for row in records(chance)
    )
    return "id,name,price,note\n" + "\n".join(rows) + "\n"


def markdown_text(chance: random.Random) -> str:
    def section(index: int) -> str:
        short = [sentence(chance, 3) for _ in range(8)]
        return (
            f"## {WORDS[index % 4]}\n\n{sentence(chance, 20)} *{short[0]}* and **{short[1]}**,\n"
            f"`{short[2]}` or [{short[3]}](page{index}.html) & {sentence(chance, 12)}.\n\n"
            f"- {short[4]}\n- _{short[5]}_\n\n> {short[6]}\n\n    if a < b: {short[7]}\n\n"
        )

    return "".join(section(index) for index in range(150))


def xml_text(chance: random.Random) -> str:
    rows = (
        f'<div class="row {WORDS[index % 9]}" id="r{index}"><h2>{sentence(chance, 3)}</h2>'
        f'<p>{sentence(chance, 14)} &amp; <a href="page{index}.html">{sentence(chance, 2)}</a></p></div>\n'
        for index in range(800)
    )
    return f"<html><body>\n{''.join(rows)}</body></html>\n"


DOCUMENTS: dict[str, Callable[[random.Random], str]] = {
    "json": json_text,
    "csv": csv_text,
    "md": markdown_text,
    "xml": xml_text,
}


def document(kind: str) -> str:
    return DOCUMENTS[kind](random.Random(1))
