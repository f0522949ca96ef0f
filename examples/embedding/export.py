"""Export rankings for trec_eval, vectors for NumPy, and hits as a notebook draws them."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

import semblant

for name in ("brick", "grass", "gravel"):
    Path("textures", name).mkdir(parents=True, exist_ok=True)
    for number, strip in enumerate(np.split(getattr(data, name)(), 4)):
        Image.fromarray(strip).save(f"textures/{name}/{number}.png")

with semblant.open(":memory:") as textures:
    textures.index("textures", views="dct/gaussian", jobs=1)
    ids = textures.ids()
    rankings = textures.search_each(ids, k=100)
    textures.vectors("dct/gaussian").save("vectors.npz")

# Then: trec_eval qrels.txt run.txt
Path("run.txt").write_text(rankings.to_trec())
relevant = [(a, b) for a in ids for b in ids if a != b and Path(a).parent == Path(b).parent]
Path("qrels.txt").write_text("".join(f"{query} 0 {item} 1\n" for query, item in relevant))
query, _, item, *_ = Path("run.txt").read_text().split()
assert (query, item) in relevant

with np.load("vectors.npz") as saved:
    print(saved["ids"][:2], saved["vectors"].shape)
    assert (saved["ids"].tolist(), len(saved["vectors"])) == (ids, 12)

# A notebook calls this for the last value of a cell.
page = rankings[0]._repr_html_()
Path("hits.html").write_text(page)
assert page.count("<img") == 12
