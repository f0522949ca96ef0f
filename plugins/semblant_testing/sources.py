"""The rules for a source, which is tried on the pictures at an address."""

from concurrent.futures import ThreadPoolExecutor

from semblant import Source
from semblant.utils.errors import InputError
from semblant_folders import list_source
from semblant_testing.rules import require, rule
from semblant_testing.trial import Trial

_TRIED = 8


def check(trial: Trial[Source]) -> None:
    source, reader = trial.component, trial.reader
    if trial.address is None:
        raise InputError("a source is tried on some pictures; give their place as address=")
    with rule("it claims its own addresses, and no other", "return a root and a path, or None"):
        require(source.claim("no such place") is None, "it claimed 'no such place'")
        root, start = source.claim(trial.address) or ("", "")
        require(bool(root), f"it did not claim {trial.address}")
        require(source.claim(root) == (root, ""), f"it does not claim its root, {root}, as it is")

    def listed() -> dict[str, tuple[int, int, int]]:
        return list_source(source, root, start, reader.suffixes)

    with rule("it lists its pictures", "add each by its path from the root, with its suffix"):
        require(bool(files := listed()), "it listed none")
    with rule("an unchanged file is listed the same", "give no time or tag that changes by itself"):
        require(listed() == files, "a second list differed")
    paths = [*files][:_TRIED]
    with rule("it reads what it lists", "return the bytes of an image file"):
        contents = [source.read(root, path) for path in paths]
        for content in contents:
            reader.read(content)
    with rule("several threads can read at once", "share no open file without a lock"):
        with ThreadPoolExecutor(4) as pool:
            again = list(pool.map(lambda path: source.read(root, path), 4 * paths))
        require(again == 4 * contents, "the bytes differed")
