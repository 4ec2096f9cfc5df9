"""The app's audits: where they are kept, and the low-priority process that runs one."""

import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import regex

from mmice.audit import intake, runner, store
from mmice.audit.crew import Alone
from mmice.audit.plan import Progress
from mmice.background import Task, read_state, write_state
from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.storage import private_folder

SUFFIX = ".sqlite"


def folder(home: Path) -> Path:
    return home / "audits"


def stored(home: Path) -> list[Path]:
    """The latest first."""
    return sorted(folder(home).glob(f"[!.]*{SUFFIX}"), key=lambda path: -path.stat().st_mtime)


def new_path(home: Path, file: str) -> Path:
    """A free name like the audited file's."""
    stem = regex.sub(r"[^\w-]+", "-", Path(file).stem).strip("-")[:40] or "audit"
    paths = (private_folder(folder(home)) / f"{stem}{f'-{n}' if n > 1 else ''}{SUFFIX}" for n in count(1))
    return next(path for path in paths if not path.exists())


@dataclass(frozen=True)
class Background:
    path: Path

    @property
    def task(self) -> Task:
        return Task("mmice.audit.background", self.path.with_name(f".{self.path.name}.run"))

    @property
    def running(self) -> bool:
        """Here, or from the command line."""
        return self.task.alive or store.is_claimed(self.path)

    @property
    def error(self) -> str | None:
        """Why the last run ended early."""
        return read_state(self.task.folder / "error.json", str)

    def start(self, choice: ModelChoice) -> None:
        write_state(private_folder(self.task.folder) / "models.json", ModelChoice, choice)
        (self.task.folder / "error.json").unlink(missing_ok=True)
        if not self.running:
            with store.opened(self.path) as audit:
                audit.set_note("progress", Progress, Progress("loading"))
        self.task.launch()

    def delete(self) -> None:
        self.task.kill()
        store.delete(self.path)
        shutil.rmtree(self.task.folder, ignore_errors=True)

    def work(self) -> None:
        stop = self.task.begin()
        try:
            with store.claimed(self.path), store.opened(self.path) as audit:
                choice = read_state(self.task.folder / "models.json", ModelChoice) or ModelChoice()
                crew = Alone(choice.load(), stop)
                intake.check_subject(audit, crew.describe(audit.subject.models.language))
                while runner.run(audit, crew) and not self.task.retire():
                    pass  # more was asked for meanwhile
        except Exception as error:
            reason = str(error) if isinstance(error, InputError) else f"The audit failed ({type(error).__name__})."
            with suppress(InputError):  # on a full disk, Resume will say so
                write_state(self.task.folder / "error.json", str, reason)
            if not isinstance(error, InputError):
                raise


if __name__ == "__main__":
    run_folder = Path(sys.argv[1])
    Background(run_folder.with_name(run_folder.name[1:].removesuffix(".run"))).work()
