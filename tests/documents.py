"""Small generated pictures of text."""

import random

from PIL import Image, ImageDraw, ImageFont


def bill(total="418.80", size=(300, 400)):
    """One form, on which only the total changes."""
    page, font = Image.new("RGB", size, "white"), ImageFont.load_default(14)
    pen = ImageDraw.Draw(page)
    pen.rectangle((20, 20, 200, 70), "#234")
    for row, (name, value) in enumerate([("Gas", "91.15"), ("Water", "12.07"), ("Total", total)]):
        top = 120 + 40 * row
        pen.line((20, top, 280, top), "black")
        pen.text((24, top + 12), name, "black", font)
        pen.text((220, top + 12), value, "black", font)
    return page


def prose(seed, size=(300, 400)):
    page, letters = Image.new("L", size, "white"), random.Random(seed)
    lines = ("".join(letters.choices("etaoin shrdlu ", k=44)) for _ in range(22))
    ImageDraw.Draw(page).text((20, 24), "\n".join(lines), "black", ImageFont.load_default(12))
    return page
