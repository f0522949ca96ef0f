"""The folders of exported models, which are made once for a user. Any may be deleted."""

import contextlib
import dataclasses
import hashlib
import json
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs
import xxhash

from semblant import PluginError, SpecError
from semblant.utils.files import draft_in
from semblant_plugins.networks import hub

REFUSAL = "refusal.txt"
_RECORD = "record.json"
# Raise it when an export comes to hold something else.
_FORMAT = 3


@dataclass
class Record:
    """What an export found out, and wrote."""

    side: int
    reads_text: bool = False
    int8_cosines: dict[str, float] = field(default_factory=dict)
    """For each output that was exported, how close int8 came to float32 in the trial."""
    caveats: list[str] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    """The model's files. If a download has added to them since, it is exported again."""
    weights: str = ""
    """The model's folder, if the graphs read weights from there."""

    @classmethod
    def load(cls, folder: Path) -> "Record":
        return cls(**json.loads((folder / _RECORD).read_bytes()))

    def save(self, folder: Path, source: Path) -> None:
        self.sources = hub.files(source)
        self.checksums = {path.name: _checksum(path) for path in folder.iterdir()}
        (folder / _RECORD).write_text(json.dumps(dataclasses.asdict(self)))


def graphs(folder: Path, tower: str) -> dict[str, Path]:
    return {precision: folder / f"{tower}-{precision}.onnx" for precision in ("float32", "int8")}


@dataclass(frozen=True)
class Entry:
    """One model at one size, whether or not it has been exported yet."""

    folder: Path
    model: str
    revision: str | None
    side: int | None

    @classmethod
    def of(cls, model: str, revision: str | None, side: int | None) -> "Entry":
        key = repr((hub.identity(model, revision), side, _FORMAT)).encode()
        name = f"{Path(model).name[:60]}-{hashlib.sha256(key).hexdigest()[:16]}"
        return cls(
            platformdirs.user_cache_path("semblant") / "models" / name, model, revision, side
        )

    def record(self, *prefixes: str) -> Record | None:
        """None unless it is there, and the files whose names start with `prefixes` are intact."""
        with contextlib.suppress(OSError, ValueError, TypeError):
            record = Record.load(self.folder)
            if record.weights and hub.files(Path(record.weights)) != record.sources:
                return None
            needed = (name for name in record.checksums if name.startswith(prefixes))
            if all(_checksum(self.folder / name) == record.checksums[name] for name in needed):
                return record
        return None

    def make(self) -> Record:
        """Export the model unless all of it is intact. Of several processes, one does and the rest wait."""
        from filelock import FileLock

        source = hub.folder(self.model, self.revision)

        def current() -> Record | None:
            record = self.record("")
            return record if record and record.sources == hub.files(source) else None

        try:
            if record := current():
                return record
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self.folder}.lock"):
                return current() or self._export(source)
        except OSError as error:
            raise PluginError(
                f"cannot write the models' cache at {self.folder.parent} ({error.strerror}); "
                "free some space there, or set XDG_CACHE_HOME to another folder"
            ) from error

    def _export(self, source: Path) -> Record:
        with draft_in(parent := self.folder.parent) as draft:
            program = [sys.executable, "-P", "-m", f"{__package__}.export"]
            arguments = [str(given) for given in (source, draft, self.side) if given]
            done = subprocess.run([*program, *arguments], capture_output=True, check=False)
            if (draft / REFUSAL).exists():
                raise SpecError(f"the model {self.model} {(draft / REFUSAL).read_text('utf-8')}")
            if done.returncode:
                last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                cause = last if done.returncode == 1 else f"status {done.returncode}"
                raise PluginError(
                    f"the export of {self.model} stopped ({cause}); "
                    f"check the free memory, and the space in {parent}"
                )
            shutil.rmtree(self.folder, ignore_errors=True)
            return Record.load(draft.rename(self.folder))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
