"""A participant's code, by which they come back to their own work from any browser."""

import re
import secrets
import unicodedata

import semblant
from semblant_web import NotFoundError

# No two of these are easily mistaken for each other, and with no vowel they spell no word.
_LETTERS = "BCDFGHJKMNPQRTVWXZ234679"
_LENGTH = 7
_CODE = re.compile(r"\w[\w .@+-]{0,63}")


def made() -> str:
    return "".join(secrets.choice(_LETTERS) for _ in range(_LENGTH))


def checked(code: str) -> str:
    """This also stops a placeholder that a recruiting site has not filled in."""
    code = " ".join(unicodedata.normalize("NFKC", code).split())
    if not _CODE.fullmatch(code):
        raise semblant.InputError(
            f"{code[:80]!r} cannot be a code; use up to 64 letters and digits"
        )
    return code


class Codes:
    """The key that each code of one study leads to. Letter case and spaces do not count."""

    def __init__(self, records: semblant.Records, link: str) -> None:
        self._records, self._namespace = records, f"web/codes/{link}"

    def claim(self, code: str) -> str:
        """The key that the code has, or else a new one."""
        new = secrets.token_urlsafe(16)
        key: str = self._records.update(self._namespace, _folded(code), lambda held: held or new)
        return key

    def assign(self, code: str, key: str) -> None:
        self._records.put(self._namespace, _folded(code), key)

    def key_of(self, code: str) -> str:
        key: str | None = self._records.get(self._namespace, _folded(checked(code)))
        if key is None:
            raise NotFoundError("nobody has started with this code; check it, or start afresh")
        return key

    def release(self, code: str | None = None) -> None:
        """With no code, all of them."""
        self._records.remove(self._namespace, None if code is None else _folded(code))


def _folded(code: str) -> str:
    return "".join(code.casefold().split())
